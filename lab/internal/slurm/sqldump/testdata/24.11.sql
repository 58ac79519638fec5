/*M!999999\- enable the sandbox mode */ 
-- MariaDB dump 10.20-11.8.9-MariaDB, for debian-linux-gnu (x86_64)
--
-- Host: localhost    Database: slurm_acct_db
-- ------------------------------------------------------
-- Server version	11.8.9-MariaDB-0+deb13u1 from Debian

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;
/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;
/*!40101 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*M!100616 SET @OLD_NOTE_VERBOSITY=@@NOTE_VERBOSITY, NOTE_VERBOSITY=0 */;

--
-- Current Database: `slurm_acct_db`
--

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `slurm_acct_db` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_uca1400_ai_ci */;

USE `slurm_acct_db`;

--
-- Table structure for table `acct_coord_table`
--

DROP TABLE IF EXISTS `acct_coord_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `acct_coord_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) DEFAULT 0,
  `acct` tinytext NOT NULL,
  `user` tinytext NOT NULL,
  PRIMARY KEY (`acct`(42),`user`(42)),
  KEY `user` (`user`(42))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `acct_coord_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `acct_coord_table` WRITE;
/*!40000 ALTER TABLE `acct_coord_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `acct_coord_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `acct_table`
--

DROP TABLE IF EXISTS `acct_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `acct_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) DEFAULT 0,
  `flags` int(10) unsigned DEFAULT 0,
  `name` tinytext NOT NULL,
  `description` text NOT NULL,
  `organization` text NOT NULL,
  PRIMARY KEY (`name`(42))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `acct_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `acct_table` WRITE;
/*!40000 ALTER TABLE `acct_table` DISABLE KEYS */;
INSERT INTO `acct_table` VALUES
(1798515351,1798515351,0,0,'lab','lab','lab'),
(1798515415,1798515415,0,0,'physics','physics','physics'),
(1798515351,1798515351,0,0,'root','default root account','root');
/*!40000 ALTER TABLE `acct_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_assoc_table`
--

DROP TABLE IF EXISTS `aurora_assoc_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_assoc_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `comment` text DEFAULT NULL,
  `flags` int(10) unsigned NOT NULL DEFAULT 0,
  `is_def` tinyint(4) NOT NULL DEFAULT 0,
  `id_assoc` int(10) unsigned NOT NULL AUTO_INCREMENT,
  `user` tinytext NOT NULL DEFAULT '',
  `acct` tinytext NOT NULL,
  `partition` tinytext NOT NULL DEFAULT '',
  `parent_acct` tinytext NOT NULL DEFAULT '',
  `id_parent` int(10) unsigned NOT NULL,
  `lineage` text DEFAULT NULL,
  `lft` int(11) NOT NULL DEFAULT 0,
  `rgt` int(11) NOT NULL DEFAULT 0,
  `shares` int(11) NOT NULL DEFAULT 1,
  `max_jobs` int(11) DEFAULT NULL,
  `max_jobs_accrue` int(11) DEFAULT NULL,
  `min_prio_thresh` int(11) DEFAULT NULL,
  `max_submit_jobs` int(11) DEFAULT NULL,
  `max_tres_pj` text NOT NULL DEFAULT '',
  `max_tres_pn` text NOT NULL DEFAULT '',
  `max_tres_mins_pj` text NOT NULL DEFAULT '',
  `max_tres_run_mins` text NOT NULL DEFAULT '',
  `max_wall_pj` int(11) DEFAULT NULL,
  `grp_jobs` int(11) DEFAULT NULL,
  `grp_jobs_accrue` int(11) DEFAULT NULL,
  `grp_submit_jobs` int(11) DEFAULT NULL,
  `grp_tres` text NOT NULL DEFAULT '',
  `grp_tres_mins` text NOT NULL DEFAULT '',
  `grp_tres_run_mins` text NOT NULL DEFAULT '',
  `grp_wall` int(11) DEFAULT NULL,
  `priority` int(10) unsigned DEFAULT NULL,
  `def_qos_id` int(11) DEFAULT NULL,
  `qos` blob NOT NULL DEFAULT '',
  `delta_qos` blob NOT NULL DEFAULT '',
  PRIMARY KEY (`id_assoc`),
  UNIQUE KEY `udex` (`user`(42),`acct`(42),`partition`(42)),
  KEY `lft` (`lft`),
  KEY `account` (`acct`(42))
) ENGINE=InnoDB AUTO_INCREMENT=8 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_assoc_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_assoc_table` WRITE;
/*!40000 ALTER TABLE `aurora_assoc_table` DISABLE KEYS */;
INSERT INTO `aurora_assoc_table` VALUES
(1798515413,1798515413,0,NULL,0,0,1,'','root','','',0,'/',1,10,1,NULL,NULL,NULL,NULL,'','','','',NULL,NULL,NULL,NULL,'','','',NULL,NULL,NULL,',1,',''),
(1798515413,1798515413,0,NULL,0,1,2,'root','root','','',1,'/0-root/',8,9,1,NULL,NULL,NULL,NULL,'','','','',NULL,NULL,NULL,NULL,'','','',NULL,NULL,NULL,'',''),
(1798515413,1798515413,0,NULL,0,127,3,'','lab','','root',1,'/lab/',2,7,1,NULL,NULL,NULL,NULL,'','','','',NULL,NULL,NULL,NULL,'','','',NULL,NULL,NULL,'',''),
(1798515413,1798515413,0,NULL,0,1,4,'alice','lab','','',3,'/lab/0-alice/',3,4,1,NULL,NULL,NULL,NULL,'','','','',NULL,NULL,NULL,NULL,'','','',NULL,NULL,NULL,'',''),
(1798515413,1798515413,0,NULL,0,1,5,'bob','lab','','',3,'/lab/0-bob/',5,6,1,NULL,NULL,NULL,NULL,'','','','',NULL,NULL,NULL,NULL,'','','',NULL,NULL,NULL,'',''),
(1798515415,1798515415,0,NULL,0,127,6,'','physics','','root',1,'/physics/',0,0,1,NULL,NULL,NULL,NULL,'','','','',NULL,NULL,NULL,NULL,'','','',NULL,NULL,NULL,'',''),
(1798515415,1798515415,0,NULL,0,0,7,'alice','physics','','',6,'/physics/0-alice/',0,0,1,NULL,NULL,NULL,NULL,'','','','',NULL,NULL,NULL,NULL,'','','',NULL,NULL,NULL,'','');
/*!40000 ALTER TABLE `aurora_assoc_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_assoc_usage_day_table`
--

DROP TABLE IF EXISTS `aurora_assoc_usage_day_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_assoc_usage_day_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_assoc_usage_day_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_assoc_usage_day_table` WRITE;
/*!40000 ALTER TABLE `aurora_assoc_usage_day_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_assoc_usage_day_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_assoc_usage_hour_table`
--

DROP TABLE IF EXISTS `aurora_assoc_usage_hour_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_assoc_usage_hour_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_assoc_usage_hour_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_assoc_usage_hour_table` WRITE;
/*!40000 ALTER TABLE `aurora_assoc_usage_hour_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_assoc_usage_hour_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_assoc_usage_month_table`
--

DROP TABLE IF EXISTS `aurora_assoc_usage_month_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_assoc_usage_month_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_assoc_usage_month_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_assoc_usage_month_table` WRITE;
/*!40000 ALTER TABLE `aurora_assoc_usage_month_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_assoc_usage_month_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_event_table`
--

DROP TABLE IF EXISTS `aurora_event_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_event_table` (
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `time_start` bigint(20) unsigned NOT NULL,
  `time_end` bigint(20) unsigned NOT NULL DEFAULT 0,
  `node_name` tinytext NOT NULL DEFAULT '',
  `extra` text DEFAULT NULL,
  `cluster_nodes` text NOT NULL DEFAULT '',
  `instance_id` text DEFAULT NULL,
  `instance_type` text DEFAULT NULL,
  `reason` tinytext NOT NULL,
  `reason_uid` int(10) unsigned NOT NULL DEFAULT 4294967294,
  `state` int(10) unsigned NOT NULL DEFAULT 0,
  `tres` text NOT NULL DEFAULT '',
  PRIMARY KEY (`node_name`(42),`time_start`),
  KEY `rollup` (`time_start`,`time_end`,`state`),
  KEY `archive_purge` (`time_end`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_event_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_event_table` WRITE;
/*!40000 ALTER TABLE `aurora_event_table` DISABLE KEYS */;
INSERT INTO `aurora_event_table` VALUES
(0,1798515414,0,'',NULL,'node1',NULL,NULL,'Cluster Registered TRES',4294967294,0,'1=4,2=4096,3=0,4=1,5=4,6=0,7=0,8=0');
/*!40000 ALTER TABLE `aurora_event_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_job_env_table`
--

DROP TABLE IF EXISTS `aurora_job_env_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_job_env_table` (
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `hash_inx` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `last_used` timestamp NOT NULL DEFAULT current_timestamp(),
  `env_hash` text NOT NULL,
  `env_vars` longtext DEFAULT NULL,
  PRIMARY KEY (`hash_inx`),
  UNIQUE KEY `env_hash_inx` (`env_hash`(66))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_job_env_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_job_env_table` WRITE;
/*!40000 ALTER TABLE `aurora_job_env_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_job_env_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_job_script_table`
--

DROP TABLE IF EXISTS `aurora_job_script_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_job_script_table` (
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `hash_inx` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `last_used` timestamp NOT NULL DEFAULT current_timestamp(),
  `script_hash` text NOT NULL,
  `batch_script` longtext DEFAULT NULL,
  PRIMARY KEY (`hash_inx`),
  UNIQUE KEY `script_hash_inx` (`script_hash`(66))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_job_script_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_job_script_table` WRITE;
/*!40000 ALTER TABLE `aurora_job_script_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_job_script_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_job_table`
--

DROP TABLE IF EXISTS `aurora_job_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_job_table` (
  `job_db_inx` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `account` tinytext DEFAULT NULL,
  `admin_comment` text DEFAULT NULL,
  `array_task_str` text DEFAULT NULL,
  `array_max_tasks` int(10) unsigned NOT NULL DEFAULT 0,
  `array_task_pending` int(10) unsigned NOT NULL DEFAULT 0,
  `constraints` text DEFAULT '',
  `container` text DEFAULT NULL,
  `cpus_req` int(10) unsigned NOT NULL,
  `derived_ec` int(10) unsigned NOT NULL DEFAULT 0,
  `derived_es` text DEFAULT NULL,
  `env_hash_inx` bigint(20) unsigned NOT NULL DEFAULT 0,
  `exit_code` int(10) unsigned NOT NULL DEFAULT 0,
  `extra` text DEFAULT NULL,
  `flags` int(10) unsigned NOT NULL DEFAULT 0,
  `failed_node` tinytext DEFAULT NULL,
  `job_name` tinytext NOT NULL,
  `id_assoc` int(10) unsigned NOT NULL,
  `id_array_job` int(10) unsigned NOT NULL DEFAULT 0,
  `id_array_task` int(10) unsigned NOT NULL DEFAULT 4294967294,
  `id_block` tinytext DEFAULT NULL,
  `id_job` int(10) unsigned NOT NULL,
  `id_qos` int(10) unsigned NOT NULL DEFAULT 0,
  `id_resv` int(10) unsigned NOT NULL,
  `id_wckey` int(10) unsigned NOT NULL,
  `id_user` int(10) unsigned NOT NULL,
  `id_group` int(10) unsigned NOT NULL,
  `het_job_id` int(10) unsigned NOT NULL,
  `het_job_offset` int(10) unsigned NOT NULL,
  `kill_requid` int(10) unsigned DEFAULT NULL,
  `state_reason_prev` int(10) unsigned NOT NULL,
  `licenses` text DEFAULT NULL,
  `mcs_label` tinytext DEFAULT '',
  `mem_req` bigint(20) unsigned NOT NULL DEFAULT 0,
  `nodelist` text DEFAULT NULL,
  `nodes_alloc` int(10) unsigned NOT NULL,
  `node_inx` text DEFAULT NULL,
  `partition` tinytext NOT NULL,
  `priority` int(10) unsigned NOT NULL,
  `qos_req` text DEFAULT NULL,
  `restart_cnt` smallint(5) unsigned DEFAULT 0,
  `script_hash_inx` bigint(20) unsigned NOT NULL DEFAULT 0,
  `state` int(10) unsigned NOT NULL,
  `timelimit` int(10) unsigned NOT NULL DEFAULT 0,
  `time_submit` bigint(20) unsigned NOT NULL DEFAULT 0,
  `time_eligible` bigint(20) unsigned NOT NULL DEFAULT 0,
  `time_start` bigint(20) unsigned NOT NULL DEFAULT 0,
  `time_end` bigint(20) unsigned NOT NULL DEFAULT 0,
  `time_suspended` bigint(20) unsigned NOT NULL DEFAULT 0,
  `gres_used` text NOT NULL DEFAULT '',
  `wckey` tinytext NOT NULL DEFAULT '',
  `work_dir` text NOT NULL DEFAULT '',
  `std_err` text NOT NULL DEFAULT '',
  `std_in` text NOT NULL DEFAULT '',
  `std_out` text NOT NULL DEFAULT '',
  `submit_line` longtext DEFAULT NULL,
  `system_comment` text DEFAULT NULL,
  `tres_alloc` text NOT NULL DEFAULT '',
  `tres_req` text NOT NULL DEFAULT '',
  PRIMARY KEY (`job_db_inx`),
  UNIQUE KEY `id_job` (`id_job`,`time_submit`),
  KEY `old_tuple` (`id_job`,`id_assoc`,`time_submit`),
  KEY `rollup` (`time_eligible`,`time_end`),
  KEY `rollup2` (`time_end`,`time_eligible`),
  KEY `nodes_alloc` (`nodes_alloc`),
  KEY `wckey` (`id_wckey`),
  KEY `qos` (`id_qos`),
  KEY `association` (`id_assoc`),
  KEY `array_job` (`id_array_job`),
  KEY `het_job` (`het_job_id`),
  KEY `reserv` (`id_resv`),
  KEY `sacct_def` (`id_user`,`time_start`,`time_end`),
  KEY `sacct_def2` (`id_user`,`time_end`,`time_eligible`),
  KEY `env_hash_inx` (`env_hash_inx`),
  KEY `script_hash_inx` (`script_hash_inx`),
  KEY `archive_purge` (`time_end`)
) ENGINE=InnoDB AUTO_INCREMENT=17156052660444307457 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_job_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_job_table` WRITE;
/*!40000 ALTER TABLE `aurora_job_table` DISABLE KEYS */;
INSERT INTO `aurora_job_table` VALUES
(17156052660441284608,1798515417,0,'physics',NULL,NULL,0,0,'',NULL,1,0,NULL,0,0,NULL,24,NULL,'größe',7,0,4294967294,NULL,4100,1,0,0,1001,1001,0,4294967294,NULL,0,NULL,'',9223372036854776832,'node1',1,'0','main',1,NULL,0,0,3,525600,1798515417,1798515417,1798515417,1798515417,0,'','','/shared','','/dev/null','/shared/slurm-%j.out','sbatch -W -A physics -J größe --wrap true',NULL,'1=1,2=1024,3=18446744073709551614,4=1,5=1','1=1,2=1024,4=1,5=1'),
(17156052660444307456,1798515420,0,'lab',NULL,NULL,0,0,'',NULL,1,0,NULL,0,256,NULL,24,NULL,'wrap',5,0,4294967294,NULL,4101,1,0,0,1002,1002,0,4294967294,NULL,0,NULL,'',9223372036854776832,'node1',1,'0','main',1,NULL,0,0,5,525600,1798515420,1798515420,1798515420,1798515420,0,'','','/shared','','/dev/null','/shared/slurm-%j.out','sbatch -W --wrap false',NULL,'1=1,2=1024,3=18446744073709551614,4=1,5=1','1=1,2=1024,4=1,5=1');
/*!40000 ALTER TABLE `aurora_job_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_last_ran_table`
--

DROP TABLE IF EXISTS `aurora_last_ran_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_last_ran_table` (
  `hourly_rollup` bigint(20) unsigned NOT NULL DEFAULT 0,
  `daily_rollup` bigint(20) unsigned NOT NULL DEFAULT 0,
  `monthly_rollup` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`hourly_rollup`,`daily_rollup`,`monthly_rollup`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_last_ran_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_last_ran_table` WRITE;
/*!40000 ALTER TABLE `aurora_last_ran_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_last_ran_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_qos_usage_day_table`
--

DROP TABLE IF EXISTS `aurora_qos_usage_day_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_qos_usage_day_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_alt`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_qos_usage_day_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_qos_usage_day_table` WRITE;
/*!40000 ALTER TABLE `aurora_qos_usage_day_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_qos_usage_day_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_qos_usage_hour_table`
--

DROP TABLE IF EXISTS `aurora_qos_usage_hour_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_qos_usage_hour_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_alt`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_qos_usage_hour_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_qos_usage_hour_table` WRITE;
/*!40000 ALTER TABLE `aurora_qos_usage_hour_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_qos_usage_hour_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_qos_usage_month_table`
--

DROP TABLE IF EXISTS `aurora_qos_usage_month_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_qos_usage_month_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_alt`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_qos_usage_month_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_qos_usage_month_table` WRITE;
/*!40000 ALTER TABLE `aurora_qos_usage_month_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_qos_usage_month_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_resv_table`
--

DROP TABLE IF EXISTS `aurora_resv_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_resv_table` (
  `id_resv` int(10) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `assoclist` text NOT NULL DEFAULT '',
  `flags` bigint(20) unsigned NOT NULL DEFAULT 0,
  `nodelist` text NOT NULL DEFAULT '',
  `node_inx` text NOT NULL DEFAULT '',
  `resv_name` text NOT NULL,
  `time_start` bigint(20) unsigned NOT NULL DEFAULT 0,
  `time_end` bigint(20) unsigned NOT NULL DEFAULT 0,
  `tres` text NOT NULL DEFAULT '',
  `unused_wall` double unsigned NOT NULL DEFAULT 0,
  `comment` text DEFAULT NULL,
  PRIMARY KEY (`id_resv`,`time_start`),
  KEY `archive_purge` (`time_end`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_resv_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_resv_table` WRITE;
/*!40000 ALTER TABLE `aurora_resv_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_resv_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_step_table`
--

DROP TABLE IF EXISTS `aurora_step_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_step_table` (
  `job_db_inx` bigint(20) unsigned NOT NULL,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `exit_code` int(11) NOT NULL DEFAULT 0,
  `id_step` int(11) NOT NULL,
  `step_het_comp` int(10) unsigned NOT NULL DEFAULT 4294967294,
  `kill_requid` int(10) unsigned DEFAULT NULL,
  `nodelist` text NOT NULL,
  `nodes_alloc` int(10) unsigned NOT NULL,
  `node_inx` text DEFAULT NULL,
  `state` smallint(5) unsigned NOT NULL,
  `step_name` text NOT NULL,
  `task_cnt` int(10) unsigned NOT NULL,
  `task_dist` int(11) NOT NULL DEFAULT 0,
  `time_start` bigint(20) unsigned NOT NULL DEFAULT 0,
  `time_end` bigint(20) unsigned NOT NULL DEFAULT 0,
  `time_suspended` bigint(20) unsigned NOT NULL DEFAULT 0,
  `user_sec` bigint(20) unsigned NOT NULL DEFAULT 0,
  `user_usec` int(10) unsigned NOT NULL DEFAULT 0,
  `sys_sec` bigint(20) unsigned NOT NULL DEFAULT 0,
  `sys_usec` int(10) unsigned NOT NULL DEFAULT 0,
  `act_cpufreq` double unsigned NOT NULL DEFAULT 0,
  `consumed_energy` bigint(20) unsigned NOT NULL DEFAULT 0,
  `container` text DEFAULT NULL,
  `req_cpufreq_min` int(10) unsigned NOT NULL DEFAULT 0,
  `req_cpufreq` int(10) unsigned NOT NULL DEFAULT 0,
  `req_cpufreq_gov` int(10) unsigned NOT NULL DEFAULT 0,
  `submit_line` longtext DEFAULT NULL,
  `tres_alloc` text NOT NULL DEFAULT '',
  `tres_usage_in_ave` text NOT NULL DEFAULT '',
  `tres_usage_in_max` text NOT NULL DEFAULT '',
  `tres_usage_in_max_taskid` text NOT NULL DEFAULT '',
  `tres_usage_in_max_nodeid` text NOT NULL DEFAULT '',
  `tres_usage_in_min` text NOT NULL DEFAULT '',
  `tres_usage_in_min_taskid` text NOT NULL DEFAULT '',
  `tres_usage_in_min_nodeid` text NOT NULL DEFAULT '',
  `tres_usage_in_tot` text NOT NULL DEFAULT '',
  `tres_usage_out_ave` text NOT NULL DEFAULT '',
  `tres_usage_out_max` text NOT NULL DEFAULT '',
  `tres_usage_out_max_taskid` text NOT NULL DEFAULT '',
  `tres_usage_out_max_nodeid` text NOT NULL DEFAULT '',
  `tres_usage_out_min` text NOT NULL DEFAULT '',
  `tres_usage_out_min_taskid` text NOT NULL DEFAULT '',
  `tres_usage_out_min_nodeid` text NOT NULL DEFAULT '',
  `tres_usage_out_tot` text NOT NULL DEFAULT '',
  PRIMARY KEY (`job_db_inx`,`id_step`,`step_het_comp`),
  KEY `archive_purge` (`time_end`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_step_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_step_table` WRITE;
/*!40000 ALTER TABLE `aurora_step_table` DISABLE KEYS */;
INSERT INTO `aurora_step_table` VALUES
(17156052660441284608,0,0,-5,4294967294,NULL,'node1',1,'0',3,'batch',1,0,1798515417,1798515417,0,0,7479,0,3739,2095,0,NULL,0,0,0,NULL,'1=1,2=1024,4=1','1=0,2=524288,3=0,6=0,7=131072,8=1','1=0,2=524288,3=0,6=0,7=131072,8=1','1=0,2=0,6=0,7=0,8=0','1=0,2=0,3=0,6=0,7=0,8=0','1=0,2=524288,3=0,6=0,7=131072,8=1','1=0,2=0,6=0,7=0,8=0','1=0,2=0,3=0,6=0,7=0,8=0','1=0,2=524288,3=0,6=0,7=131072,8=1','3=0,6=1','3=0,6=1','6=0','3=0,6=0','3=0,6=1','6=0','3=0,6=0','3=0,6=1'),
(17156052660444307456,0,256,-5,4294967294,NULL,'node1',1,'0',5,'batch',1,0,1798515420,1798515420,0,0,6420,0,3483,2095,0,NULL,0,0,0,NULL,'1=1,2=1024,4=1','1=0,2=524288,3=0,6=0,7=0,8=0','1=0,2=524288,3=0,6=0,7=0,8=0','1=0,2=0,6=0,7=0,8=0','1=0,2=0,3=0,6=0,7=0,8=0','1=0,2=524288,3=0,6=0,7=0,8=0','1=0,2=0,6=0,7=0,8=0','1=0,2=0,3=0,6=0,7=0,8=0','1=0,2=524288,3=0,6=0,7=0,8=0','3=0,6=1','3=0,6=1','6=0','3=0,6=0','3=0,6=1','6=0','3=0,6=0','3=0,6=1');
/*!40000 ALTER TABLE `aurora_step_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_suspend_table`
--

DROP TABLE IF EXISTS `aurora_suspend_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_suspend_table` (
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `job_db_inx` bigint(20) unsigned NOT NULL,
  `id_assoc` int(11) NOT NULL,
  `time_start` bigint(20) unsigned NOT NULL DEFAULT 0,
  `time_end` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`job_db_inx`,`time_start`),
  KEY `archive_purge` (`time_end`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_suspend_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_suspend_table` WRITE;
/*!40000 ALTER TABLE `aurora_suspend_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_suspend_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_usage_day_table`
--

DROP TABLE IF EXISTS `aurora_usage_day_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_usage_day_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL,
  `time_start` bigint(20) unsigned NOT NULL,
  `count` bigint(20) unsigned NOT NULL DEFAULT 0,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `down_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `pdown_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `idle_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `plan_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `over_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_usage_day_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_usage_day_table` WRITE;
/*!40000 ALTER TABLE `aurora_usage_day_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_usage_day_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_usage_hour_table`
--

DROP TABLE IF EXISTS `aurora_usage_hour_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_usage_hour_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL,
  `time_start` bigint(20) unsigned NOT NULL,
  `count` bigint(20) unsigned NOT NULL DEFAULT 0,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `down_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `pdown_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `idle_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `plan_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `over_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_usage_hour_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_usage_hour_table` WRITE;
/*!40000 ALTER TABLE `aurora_usage_hour_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_usage_hour_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_usage_month_table`
--

DROP TABLE IF EXISTS `aurora_usage_month_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_usage_month_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL,
  `time_start` bigint(20) unsigned NOT NULL,
  `count` bigint(20) unsigned NOT NULL DEFAULT 0,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `down_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `pdown_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `idle_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `plan_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  `over_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_usage_month_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_usage_month_table` WRITE;
/*!40000 ALTER TABLE `aurora_usage_month_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_usage_month_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_wckey_table`
--

DROP TABLE IF EXISTS `aurora_wckey_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_wckey_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `is_def` tinyint(4) NOT NULL DEFAULT 0,
  `id_wckey` int(10) unsigned NOT NULL AUTO_INCREMENT,
  `wckey_name` tinytext NOT NULL DEFAULT '',
  `user` tinytext NOT NULL,
  PRIMARY KEY (`id_wckey`),
  UNIQUE KEY `udex` (`wckey_name`(42),`user`(42))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_wckey_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_wckey_table` WRITE;
/*!40000 ALTER TABLE `aurora_wckey_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_wckey_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_wckey_usage_day_table`
--

DROP TABLE IF EXISTS `aurora_wckey_usage_day_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_wckey_usage_day_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_wckey_usage_day_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_wckey_usage_day_table` WRITE;
/*!40000 ALTER TABLE `aurora_wckey_usage_day_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_wckey_usage_day_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_wckey_usage_hour_table`
--

DROP TABLE IF EXISTS `aurora_wckey_usage_hour_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_wckey_usage_hour_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_wckey_usage_hour_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_wckey_usage_hour_table` WRITE;
/*!40000 ALTER TABLE `aurora_wckey_usage_hour_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_wckey_usage_hour_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `aurora_wckey_usage_month_table`
--

DROP TABLE IF EXISTS `aurora_wckey_usage_month_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `aurora_wckey_usage_month_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(10) unsigned NOT NULL,
  `id_alt` int(10) unsigned NOT NULL DEFAULT 0,
  `id_tres` int(11) NOT NULL DEFAULT 1,
  `time_start` bigint(20) unsigned NOT NULL,
  `alloc_secs` bigint(20) unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`,`id_tres`,`time_start`),
  KEY `archive_purge` (`mod_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `aurora_wckey_usage_month_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `aurora_wckey_usage_month_table` WRITE;
/*!40000 ALTER TABLE `aurora_wckey_usage_month_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `aurora_wckey_usage_month_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `clus_res_table`
--

DROP TABLE IF EXISTS `clus_res_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `clus_res_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) DEFAULT 0,
  `cluster` tinytext NOT NULL,
  `res_id` int(11) NOT NULL,
  `allowed` int(10) unsigned DEFAULT 0,
  PRIMARY KEY (`res_id`,`cluster`(42))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `clus_res_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `clus_res_table` WRITE;
/*!40000 ALTER TABLE `clus_res_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `clus_res_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `cluster_table`
--

DROP TABLE IF EXISTS `cluster_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `cluster_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) DEFAULT 0,
  `name` tinytext NOT NULL,
  `id` smallint(6) DEFAULT NULL,
  `control_host` tinytext NOT NULL DEFAULT '',
  `control_port` int(10) unsigned NOT NULL DEFAULT 0,
  `last_port` int(10) unsigned NOT NULL DEFAULT 0,
  `rpc_version` smallint(5) unsigned NOT NULL DEFAULT 0,
  `classification` smallint(5) unsigned DEFAULT 0,
  `dimensions` smallint(5) unsigned DEFAULT 1,
  `flags` int(10) unsigned DEFAULT 0,
  `federation` tinytext NOT NULL,
  `features` text NOT NULL DEFAULT '',
  `fed_id` int(10) unsigned NOT NULL DEFAULT 0,
  `fed_state` smallint(5) unsigned NOT NULL,
  PRIMARY KEY (`name`(42))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `cluster_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `cluster_table` WRITE;
/*!40000 ALTER TABLE `cluster_table` DISABLE KEYS */;
INSERT INTO `cluster_table` VALUES
(1798515413,1798515414,0,'aurora',3809,'10.208.152.2',6817,6817,10752,0,1,128,'','',0,0);
/*!40000 ALTER TABLE `cluster_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `convert_version_table`
--

DROP TABLE IF EXISTS `convert_version_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `convert_version_table` (
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `version` int(11) NOT NULL DEFAULT 0,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `convert_version_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `convert_version_table` WRITE;
/*!40000 ALTER TABLE `convert_version_table` DISABLE KEYS */;
INSERT INTO `convert_version_table` VALUES
(0,16);
/*!40000 ALTER TABLE `convert_version_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `federation_table`
--

DROP TABLE IF EXISTS `federation_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `federation_table` (
  `creation_time` int(10) unsigned NOT NULL,
  `mod_time` int(10) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) DEFAULT 0,
  `name` tinytext NOT NULL,
  `flags` int(10) unsigned DEFAULT 0,
  PRIMARY KEY (`name`(42))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `federation_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `federation_table` WRITE;
/*!40000 ALTER TABLE `federation_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `federation_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `qos_table`
--

DROP TABLE IF EXISTS `qos_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `qos_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) DEFAULT 0,
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` tinytext NOT NULL,
  `description` text DEFAULT NULL,
  `flags` int(10) unsigned DEFAULT 0,
  `grace_time` int(10) unsigned DEFAULT NULL,
  `max_jobs_pa` int(11) DEFAULT NULL,
  `max_jobs_per_user` int(11) DEFAULT NULL,
  `max_jobs_accrue_pa` int(11) DEFAULT NULL,
  `max_jobs_accrue_pu` int(11) DEFAULT NULL,
  `min_prio_thresh` int(11) DEFAULT NULL,
  `max_submit_jobs_pa` int(11) DEFAULT NULL,
  `max_submit_jobs_per_user` int(11) DEFAULT NULL,
  `max_tres_pa` text NOT NULL DEFAULT '',
  `max_tres_pj` text NOT NULL DEFAULT '',
  `max_tres_pn` text NOT NULL DEFAULT '',
  `max_tres_pu` text NOT NULL DEFAULT '',
  `max_tres_mins_pj` text NOT NULL DEFAULT '',
  `max_tres_run_mins_pa` text NOT NULL DEFAULT '',
  `max_tres_run_mins_pu` text NOT NULL DEFAULT '',
  `min_tres_pj` text NOT NULL DEFAULT '',
  `max_wall_duration_per_job` int(11) DEFAULT NULL,
  `grp_jobs` int(11) DEFAULT NULL,
  `grp_jobs_accrue` int(11) DEFAULT NULL,
  `grp_submit_jobs` int(11) DEFAULT NULL,
  `grp_tres` text NOT NULL DEFAULT '',
  `grp_tres_mins` text NOT NULL DEFAULT '',
  `grp_tres_run_mins` text NOT NULL DEFAULT '',
  `grp_wall` int(11) DEFAULT NULL,
  `preempt` text NOT NULL DEFAULT '',
  `preempt_mode` int(11) DEFAULT 0,
  `preempt_exempt_time` int(10) unsigned DEFAULT NULL,
  `priority` int(10) unsigned DEFAULT 0,
  `usage_factor` double NOT NULL DEFAULT 1,
  `usage_thres` double DEFAULT NULL,
  `limit_factor` double DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `udex` (`name`(42))
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `qos_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `qos_table` WRITE;
/*!40000 ALTER TABLE `qos_table` DISABLE KEYS */;
INSERT INTO `qos_table` VALUES
(1798515351,1798515351,0,1,'normal','Normal QOS default',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'','','','','','','','',NULL,NULL,NULL,NULL,'','','',NULL,'',0,NULL,0,1,NULL,NULL);
/*!40000 ALTER TABLE `qos_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `res_table`
--

DROP TABLE IF EXISTS `res_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `res_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) DEFAULT 0,
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` tinytext NOT NULL,
  `description` text DEFAULT NULL,
  `manager` tinytext NOT NULL,
  `server` tinytext NOT NULL,
  `count` int(10) unsigned DEFAULT 0,
  `type` int(10) unsigned DEFAULT 0,
  `flags` int(10) unsigned DEFAULT 0,
  `last_consumed` int(10) unsigned DEFAULT 0,
  PRIMARY KEY (`id`),
  UNIQUE KEY `udex` (`name`(42),`server`(42),`type`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `res_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `res_table` WRITE;
/*!40000 ALTER TABLE `res_table` DISABLE KEYS */;
/*!40000 ALTER TABLE `res_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `table_defs_table`
--

DROP TABLE IF EXISTS `table_defs_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `table_defs_table` (
  `creation_time` int(10) unsigned NOT NULL,
  `mod_time` int(10) unsigned NOT NULL DEFAULT 0,
  `table_name` text NOT NULL,
  `definition` text NOT NULL,
  PRIMARY KEY (`table_name`(50))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `table_defs_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `table_defs_table` WRITE;
/*!40000 ALTER TABLE `table_defs_table` DISABLE KEYS */;
INSERT INTO `table_defs_table` VALUES
(1798515413,1798515413,'\"aurora_assoc_table\"','alter table \"aurora_assoc_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `comment` text, modify `flags` int unsigned default 0 not null, modify `is_def` tinyint default 0 not null, modify `id_assoc` int unsigned not null auto_increment, modify `user` tinytext not null default \'\', modify `acct` tinytext not null, modify `partition` tinytext not null default \'\', modify `parent_acct` tinytext not null default \'\', modify `id_parent` int unsigned not null, modify `lineage` text, modify `lft` int not null default 0, modify `rgt` int not null default 0, modify `shares` int default 1 not null, modify `max_jobs` int default NULL, modify `max_jobs_accrue` int default NULL, modify `min_prio_thresh` int default NULL, modify `max_submit_jobs` int default NULL, modify `max_tres_pj` text not null default \'\', modify `max_tres_pn` text not null default \'\', modify `max_tres_mins_pj` text not null default \'\', modify `max_tres_run_mins` text not null default \'\', modify `max_wall_pj` int default NULL, modify `grp_jobs` int default NULL, modify `grp_jobs_accrue` int default NULL, modify `grp_submit_jobs` int default NULL, modify `grp_tres` text not null default \'\', modify `grp_tres_mins` text not null default \'\', modify `grp_tres_run_mins` text not null default \'\', modify `grp_wall` int default NULL, modify `priority` int unsigned default NULL, modify `def_qos_id` int default NULL, modify `qos` blob not null default \'\', modify `delta_qos` blob not null default \'\', drop primary key, add primary key (id_assoc), drop index udex, add unique index udex (user(42), acct(42), `partition`(42)), drop key lft, add key lft (lft), drop key account, add key account (acct(42));'),
(1798515413,1798515413,'\"aurora_assoc_usage_day_table\"','alter table \"aurora_assoc_usage_day_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_assoc_usage_hour_table\"','alter table \"aurora_assoc_usage_hour_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_assoc_usage_month_table\"','alter table \"aurora_assoc_usage_month_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_event_table\"','alter table \"aurora_event_table\" modify `deleted` tinyint default 0 not null, modify `time_start` bigint unsigned not null, modify `time_end` bigint unsigned default 0 not null, modify `node_name` tinytext default \'\' not null, modify `extra` text, modify `cluster_nodes` text not null default \'\', modify `instance_id` text, modify `instance_type` text, modify `reason` tinytext not null, modify `reason_uid` int unsigned default 0xfffffffe not null, modify `state` int unsigned default 0 not null, modify `tres` text not null default \'\', drop primary key, add primary key (node_name(42), time_start), drop key rollup, add key rollup (time_start, time_end, state), drop key archive_purge, add key archive_purge (time_end);'),
(1798515413,1798515413,'\"aurora_job_env_table\"','alter table \"aurora_job_env_table\" modify `deleted` tinyint default 0 not null, modify `hash_inx` bigint unsigned not null auto_increment, modify `last_used` timestamp DEFAULT CURRENT_TIMESTAMP not null, modify `env_hash` text not null, modify `env_vars` longtext, drop primary key, add primary key (hash_inx), drop index env_hash_inx, add unique index env_hash_inx (env_hash(66));'),
(1798515413,1798515413,'\"aurora_job_script_table\"','alter table \"aurora_job_script_table\" modify `deleted` tinyint default 0 not null, modify `hash_inx` bigint unsigned not null auto_increment, modify `last_used` timestamp DEFAULT CURRENT_TIMESTAMP not null, modify `script_hash` text not null, modify `batch_script` longtext, drop primary key, add primary key (hash_inx), drop index script_hash_inx, add unique index script_hash_inx (script_hash(66));'),
(1798515413,1798515413,'\"aurora_job_table\"','alter table \"aurora_job_table\" modify `job_db_inx` bigint unsigned not null auto_increment, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `account` tinytext, modify `admin_comment` text, modify `array_task_str` text, modify `array_max_tasks` int unsigned default 0 not null, modify `array_task_pending` int unsigned default 0 not null, modify `constraints` text default \'\', modify `container` text, modify `cpus_req` int unsigned not null, modify `derived_ec` int unsigned default 0 not null, modify `derived_es` text, modify `env_hash_inx` bigint unsigned default 0 not null, modify `exit_code` int unsigned default 0 not null, modify `extra` text, modify `flags` int unsigned default 0 not null, modify `failed_node` tinytext, modify `job_name` tinytext not null, modify `id_assoc` int unsigned not null, modify `id_array_job` int unsigned default 0 not null, modify `id_array_task` int unsigned default 0xfffffffe not null, modify `id_block` tinytext, modify `id_job` int unsigned not null, modify `id_qos` int unsigned default 0 not null, modify `id_resv` int unsigned not null, modify `id_wckey` int unsigned not null, modify `id_user` int unsigned not null, modify `id_group` int unsigned not null, modify `het_job_id` int unsigned not null, modify `het_job_offset` int unsigned not null, modify `kill_requid` int unsigned default null, modify `state_reason_prev` int unsigned not null, modify `licenses` text, modify `mcs_label` tinytext default \'\', modify `mem_req` bigint unsigned default 0 not null, modify `nodelist` text, modify `nodes_alloc` int unsigned not null, modify `node_inx` text, modify `partition` tinytext not null, modify `priority` int unsigned not null, modify `qos_req` text, modify `restart_cnt` smallint unsigned default 0, modify `script_hash_inx` bigint unsigned default 0 not null, modify `state` int unsigned not null, modify `timelimit` int unsigned default 0 not null, modify `time_submit` bigint unsigned default 0 not null, modify `time_eligible` bigint unsigned default 0 not null, modify `time_start` bigint unsigned default 0 not null, modify `time_end` bigint unsigned default 0 not null, modify `time_suspended` bigint unsigned default 0 not null, modify `gres_used` text not null default \'\', modify `wckey` tinytext not null default \'\', modify `work_dir` text not null default \'\', modify `std_err` text not null default \'\', modify `std_in` text not null default \'\', modify `std_out` text not null default \'\', modify `submit_line` longtext, modify `system_comment` text, modify `tres_alloc` text not null default \'\', modify `tres_req` text not null default \'\', drop primary key, add primary key (job_db_inx), drop index id_job, add unique index (id_job, time_submit), drop key old_tuple, add key old_tuple (id_job, id_assoc, time_submit), drop key rollup, add key rollup (time_eligible, time_end), drop key rollup2, add key rollup2 (time_end, time_eligible), drop key nodes_alloc, add key nodes_alloc (nodes_alloc), drop key wckey, add key wckey (id_wckey), drop key qos, add key qos (id_qos), drop key association, add key association (id_assoc), drop key array_job, add key array_job (id_array_job), drop key het_job, add key het_job (het_job_id), drop key reserv, add key reserv (id_resv), drop key sacct_def, add key sacct_def (id_user, time_start, time_end), drop key sacct_def2, add key sacct_def2 (id_user, time_end, time_eligible), drop key env_hash_inx, add key env_hash_inx (env_hash_inx), drop key script_hash_inx, add key script_hash_inx (script_hash_inx), drop key archive_purge, add key archive_purge (time_end);'),
(1798515413,1798515413,'\"aurora_last_ran_table\"','alter table \"aurora_last_ran_table\" modify `hourly_rollup` bigint unsigned default 0 not null, modify `daily_rollup` bigint unsigned default 0 not null, modify `monthly_rollup` bigint unsigned default 0 not null, drop primary key, add primary key (hourly_rollup, daily_rollup, monthly_rollup);'),
(1798515413,1798515413,'\"aurora_qos_usage_day_table\"','alter table \"aurora_qos_usage_day_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_alt, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_qos_usage_hour_table\"','alter table \"aurora_qos_usage_hour_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_alt, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_qos_usage_month_table\"','alter table \"aurora_qos_usage_month_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_alt, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_resv_table\"','alter table \"aurora_resv_table\" modify `id_resv` int unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `assoclist` text not null default \'\', modify `flags` bigint unsigned default 0 not null, modify `nodelist` text not null default \'\', modify `node_inx` text not null default \'\', modify `resv_name` text not null, modify `time_start` bigint unsigned default 0 not null, modify `time_end` bigint unsigned default 0 not null, modify `tres` text not null default \'\', modify `unused_wall` double unsigned default 0.0 not null, modify `comment` text, drop primary key, add primary key (id_resv, time_start), drop key archive_purge, add key archive_purge (time_end);'),
(1798515413,1798515413,'\"aurora_step_table\"','alter table \"aurora_step_table\" modify `job_db_inx` bigint unsigned not null, modify `deleted` tinyint default 0 not null, modify `exit_code` int default 0 not null, modify `id_step` int not null, modify `step_het_comp` int unsigned default 0xfffffffe not null, modify `kill_requid` int unsigned default null, modify `nodelist` text not null, modify `nodes_alloc` int unsigned not null, modify `node_inx` text, modify `state` smallint unsigned not null, modify `step_name` text not null, modify `task_cnt` int unsigned not null, modify `task_dist` int default 0 not null, modify `time_start` bigint unsigned default 0 not null, modify `time_end` bigint unsigned default 0 not null, modify `time_suspended` bigint unsigned default 0 not null, modify `user_sec` bigint unsigned default 0 not null, modify `user_usec` int unsigned default 0 not null, modify `sys_sec` bigint unsigned default 0 not null, modify `sys_usec` int unsigned default 0 not null, modify `act_cpufreq` double unsigned default 0.0 not null, modify `consumed_energy` bigint unsigned default 0 not null, modify `container` text, modify `req_cpufreq_min` int unsigned default 0 not null, modify `req_cpufreq` int unsigned default 0 not null, modify `req_cpufreq_gov` int unsigned default 0 not null, modify `submit_line` longtext, modify `tres_alloc` text not null default \'\', modify `tres_usage_in_ave` text not null default \'\', modify `tres_usage_in_max` text not null default \'\', modify `tres_usage_in_max_taskid` text not null default \'\', modify `tres_usage_in_max_nodeid` text not null default \'\', modify `tres_usage_in_min` text not null default \'\', modify `tres_usage_in_min_taskid` text not null default \'\', modify `tres_usage_in_min_nodeid` text not null default \'\', modify `tres_usage_in_tot` text not null default \'\', modify `tres_usage_out_ave` text not null default \'\', modify `tres_usage_out_max` text not null default \'\', modify `tres_usage_out_max_taskid` text not null default \'\', modify `tres_usage_out_max_nodeid` text not null default \'\', modify `tres_usage_out_min` text not null default \'\', modify `tres_usage_out_min_taskid` text not null default \'\', modify `tres_usage_out_min_nodeid` text not null default \'\', modify `tres_usage_out_tot` text not null default \'\', drop primary key, add primary key (job_db_inx, id_step, step_het_comp), drop key archive_purge, add key archive_purge (time_end);'),
(1798515413,1798515413,'\"aurora_suspend_table\"','alter table \"aurora_suspend_table\" modify `deleted` tinyint default 0 not null, modify `job_db_inx` bigint unsigned not null, modify `id_assoc` int not null, modify `time_start` bigint unsigned default 0 not null, modify `time_end` bigint unsigned default 0 not null, drop primary key, add primary key (job_db_inx, time_start), drop key archive_purge, add key archive_purge (time_end);'),
(1798515413,1798515413,'\"aurora_usage_day_table\"','alter table \"aurora_usage_day_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id_tres` int not null, modify `time_start` bigint unsigned not null, modify `count` bigint unsigned default 0 not null, modify `alloc_secs` bigint unsigned default 0 not null, modify `down_secs` bigint unsigned default 0 not null, modify `pdown_secs` bigint unsigned default 0 not null, modify `idle_secs` bigint unsigned default 0 not null, modify `plan_secs` bigint unsigned default 0 not null, modify `over_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_usage_hour_table\"','alter table \"aurora_usage_hour_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id_tres` int not null, modify `time_start` bigint unsigned not null, modify `count` bigint unsigned default 0 not null, modify `alloc_secs` bigint unsigned default 0 not null, modify `down_secs` bigint unsigned default 0 not null, modify `pdown_secs` bigint unsigned default 0 not null, modify `idle_secs` bigint unsigned default 0 not null, modify `plan_secs` bigint unsigned default 0 not null, modify `over_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_usage_month_table\"','alter table \"aurora_usage_month_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id_tres` int not null, modify `time_start` bigint unsigned not null, modify `count` bigint unsigned default 0 not null, modify `alloc_secs` bigint unsigned default 0 not null, modify `down_secs` bigint unsigned default 0 not null, modify `pdown_secs` bigint unsigned default 0 not null, modify `idle_secs` bigint unsigned default 0 not null, modify `plan_secs` bigint unsigned default 0 not null, modify `over_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_wckey_table\"','alter table \"aurora_wckey_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `is_def` tinyint default 0 not null, modify `id_wckey` int unsigned not null auto_increment, modify `wckey_name` tinytext not null default \'\', modify `user` tinytext not null, drop primary key, add primary key (id_wckey), drop index udex, add unique index udex (wckey_name(42), user(42));'),
(1798515413,1798515413,'\"aurora_wckey_usage_day_table\"','alter table \"aurora_wckey_usage_day_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_wckey_usage_hour_table\"','alter table \"aurora_wckey_usage_hour_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515413,1798515413,'\"aurora_wckey_usage_month_table\"','alter table \"aurora_wckey_usage_month_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_assoc_table\"','alter table \"lab_assoc_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `comment` text, modify `flags` int unsigned default 0 not null, modify `is_def` tinyint default 0 not null, modify `id_assoc` int unsigned not null auto_increment, modify `user` tinytext not null default \'\', modify `acct` tinytext not null, modify `partition` tinytext not null default \'\', modify `parent_acct` tinytext not null default \'\', modify `id_parent` int unsigned not null, modify `lineage` text, modify `lft` int not null default 0, modify `rgt` int not null default 0, modify `shares` int default 1 not null, modify `max_jobs` int default NULL, modify `max_jobs_accrue` int default NULL, modify `min_prio_thresh` int default NULL, modify `max_submit_jobs` int default NULL, modify `max_tres_pj` text not null default \'\', modify `max_tres_pn` text not null default \'\', modify `max_tres_mins_pj` text not null default \'\', modify `max_tres_run_mins` text not null default \'\', modify `max_wall_pj` int default NULL, modify `grp_jobs` int default NULL, modify `grp_jobs_accrue` int default NULL, modify `grp_submit_jobs` int default NULL, modify `grp_tres` text not null default \'\', modify `grp_tres_mins` text not null default \'\', modify `grp_tres_run_mins` text not null default \'\', modify `grp_wall` int default NULL, modify `priority` int unsigned default NULL, modify `def_qos_id` int default NULL, modify `qos` blob not null default \'\', modify `delta_qos` blob not null default \'\', drop primary key, add primary key (id_assoc), drop index udex, add unique index udex (user(42), acct(42), `partition`(42)), drop key lft, add key lft (lft), drop key account, add key account (acct(42));'),
(1798515351,1798515351,'\"lab_assoc_usage_day_table\"','alter table \"lab_assoc_usage_day_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_assoc_usage_hour_table\"','alter table \"lab_assoc_usage_hour_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_assoc_usage_month_table\"','alter table \"lab_assoc_usage_month_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_event_table\"','alter table \"lab_event_table\" modify `deleted` tinyint default 0 not null, modify `time_start` bigint unsigned not null, modify `time_end` bigint unsigned default 0 not null, modify `node_name` tinytext default \'\' not null, modify `extra` text, modify `cluster_nodes` text not null default \'\', modify `instance_id` text, modify `instance_type` text, modify `reason` tinytext not null, modify `reason_uid` int unsigned default 0xfffffffe not null, modify `state` int unsigned default 0 not null, modify `tres` text not null default \'\', drop primary key, add primary key (node_name(42), time_start), drop key rollup, add key rollup (time_start, time_end, state), drop key archive_purge, add key archive_purge (time_end);'),
(1798515351,1798515351,'\"lab_job_env_table\"','alter table \"lab_job_env_table\" modify `deleted` tinyint default 0 not null, modify `hash_inx` bigint unsigned not null auto_increment, modify `last_used` timestamp DEFAULT CURRENT_TIMESTAMP not null, modify `env_hash` text not null, modify `env_vars` longtext, drop primary key, add primary key (hash_inx), drop index env_hash_inx, add unique index env_hash_inx (env_hash(66));'),
(1798515351,1798515351,'\"lab_job_script_table\"','alter table \"lab_job_script_table\" modify `deleted` tinyint default 0 not null, modify `hash_inx` bigint unsigned not null auto_increment, modify `last_used` timestamp DEFAULT CURRENT_TIMESTAMP not null, modify `script_hash` text not null, modify `batch_script` longtext, drop primary key, add primary key (hash_inx), drop index script_hash_inx, add unique index script_hash_inx (script_hash(66));'),
(1798515351,1798515351,'\"lab_job_table\"','alter table \"lab_job_table\" modify `job_db_inx` bigint unsigned not null auto_increment, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `account` tinytext, modify `admin_comment` text, modify `array_task_str` text, modify `array_max_tasks` int unsigned default 0 not null, modify `array_task_pending` int unsigned default 0 not null, modify `constraints` text default \'\', modify `container` text, modify `cpus_req` int unsigned not null, modify `derived_ec` int unsigned default 0 not null, modify `derived_es` text, modify `env_hash_inx` bigint unsigned default 0 not null, modify `exit_code` int unsigned default 0 not null, modify `extra` text, modify `flags` int unsigned default 0 not null, modify `failed_node` tinytext, modify `job_name` tinytext not null, modify `id_assoc` int unsigned not null, modify `id_array_job` int unsigned default 0 not null, modify `id_array_task` int unsigned default 0xfffffffe not null, modify `id_block` tinytext, modify `id_job` int unsigned not null, modify `id_qos` int unsigned default 0 not null, modify `id_resv` int unsigned not null, modify `id_wckey` int unsigned not null, modify `id_user` int unsigned not null, modify `id_group` int unsigned not null, modify `het_job_id` int unsigned not null, modify `het_job_offset` int unsigned not null, modify `kill_requid` int unsigned default null, modify `state_reason_prev` int unsigned not null, modify `licenses` text, modify `mcs_label` tinytext default \'\', modify `mem_req` bigint unsigned default 0 not null, modify `nodelist` text, modify `nodes_alloc` int unsigned not null, modify `node_inx` text, modify `partition` tinytext not null, modify `priority` int unsigned not null, modify `qos_req` text, modify `restart_cnt` smallint unsigned default 0, modify `script_hash_inx` bigint unsigned default 0 not null, modify `state` int unsigned not null, modify `timelimit` int unsigned default 0 not null, modify `time_submit` bigint unsigned default 0 not null, modify `time_eligible` bigint unsigned default 0 not null, modify `time_start` bigint unsigned default 0 not null, modify `time_end` bigint unsigned default 0 not null, modify `time_suspended` bigint unsigned default 0 not null, modify `gres_used` text not null default \'\', modify `wckey` tinytext not null default \'\', modify `work_dir` text not null default \'\', modify `std_err` text not null default \'\', modify `std_in` text not null default \'\', modify `std_out` text not null default \'\', modify `submit_line` longtext, modify `system_comment` text, modify `tres_alloc` text not null default \'\', modify `tres_req` text not null default \'\', drop primary key, add primary key (job_db_inx), drop index id_job, add unique index (id_job, time_submit), drop key old_tuple, add key old_tuple (id_job, id_assoc, time_submit), drop key rollup, add key rollup (time_eligible, time_end), drop key rollup2, add key rollup2 (time_end, time_eligible), drop key nodes_alloc, add key nodes_alloc (nodes_alloc), drop key wckey, add key wckey (id_wckey), drop key qos, add key qos (id_qos), drop key association, add key association (id_assoc), drop key array_job, add key array_job (id_array_job), drop key het_job, add key het_job (het_job_id), drop key reserv, add key reserv (id_resv), drop key sacct_def, add key sacct_def (id_user, time_start, time_end), drop key sacct_def2, add key sacct_def2 (id_user, time_end, time_eligible), drop key env_hash_inx, add key env_hash_inx (env_hash_inx), drop key script_hash_inx, add key script_hash_inx (script_hash_inx), drop key archive_purge, add key archive_purge (time_end);'),
(1798515351,1798515351,'\"lab_last_ran_table\"','alter table \"lab_last_ran_table\" modify `hourly_rollup` bigint unsigned default 0 not null, modify `daily_rollup` bigint unsigned default 0 not null, modify `monthly_rollup` bigint unsigned default 0 not null, drop primary key, add primary key (hourly_rollup, daily_rollup, monthly_rollup);'),
(1798515351,1798515351,'\"lab_qos_usage_day_table\"','alter table \"lab_qos_usage_day_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_alt, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_qos_usage_hour_table\"','alter table \"lab_qos_usage_hour_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_alt, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_qos_usage_month_table\"','alter table \"lab_qos_usage_month_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_alt, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_resv_table\"','alter table \"lab_resv_table\" modify `id_resv` int unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `assoclist` text not null default \'\', modify `flags` bigint unsigned default 0 not null, modify `nodelist` text not null default \'\', modify `node_inx` text not null default \'\', modify `resv_name` text not null, modify `time_start` bigint unsigned default 0 not null, modify `time_end` bigint unsigned default 0 not null, modify `tres` text not null default \'\', modify `unused_wall` double unsigned default 0.0 not null, modify `comment` text, drop primary key, add primary key (id_resv, time_start), drop key archive_purge, add key archive_purge (time_end);'),
(1798515351,1798515351,'\"lab_step_table\"','alter table \"lab_step_table\" modify `job_db_inx` bigint unsigned not null, modify `deleted` tinyint default 0 not null, modify `exit_code` int default 0 not null, modify `id_step` int not null, modify `step_het_comp` int unsigned default 0xfffffffe not null, modify `kill_requid` int unsigned default null, modify `nodelist` text not null, modify `nodes_alloc` int unsigned not null, modify `node_inx` text, modify `state` smallint unsigned not null, modify `step_name` text not null, modify `task_cnt` int unsigned not null, modify `task_dist` int default 0 not null, modify `time_start` bigint unsigned default 0 not null, modify `time_end` bigint unsigned default 0 not null, modify `time_suspended` bigint unsigned default 0 not null, modify `user_sec` bigint unsigned default 0 not null, modify `user_usec` int unsigned default 0 not null, modify `sys_sec` bigint unsigned default 0 not null, modify `sys_usec` int unsigned default 0 not null, modify `act_cpufreq` double unsigned default 0.0 not null, modify `consumed_energy` bigint unsigned default 0 not null, modify `container` text, modify `req_cpufreq_min` int unsigned default 0 not null, modify `req_cpufreq` int unsigned default 0 not null, modify `req_cpufreq_gov` int unsigned default 0 not null, modify `submit_line` longtext, modify `tres_alloc` text not null default \'\', modify `tres_usage_in_ave` text not null default \'\', modify `tres_usage_in_max` text not null default \'\', modify `tres_usage_in_max_taskid` text not null default \'\', modify `tres_usage_in_max_nodeid` text not null default \'\', modify `tres_usage_in_min` text not null default \'\', modify `tres_usage_in_min_taskid` text not null default \'\', modify `tres_usage_in_min_nodeid` text not null default \'\', modify `tres_usage_in_tot` text not null default \'\', modify `tres_usage_out_ave` text not null default \'\', modify `tres_usage_out_max` text not null default \'\', modify `tres_usage_out_max_taskid` text not null default \'\', modify `tres_usage_out_max_nodeid` text not null default \'\', modify `tres_usage_out_min` text not null default \'\', modify `tres_usage_out_min_taskid` text not null default \'\', modify `tres_usage_out_min_nodeid` text not null default \'\', modify `tres_usage_out_tot` text not null default \'\', drop primary key, add primary key (job_db_inx, id_step, step_het_comp), drop key archive_purge, add key archive_purge (time_end);'),
(1798515351,1798515351,'\"lab_suspend_table\"','alter table \"lab_suspend_table\" modify `deleted` tinyint default 0 not null, modify `job_db_inx` bigint unsigned not null, modify `id_assoc` int not null, modify `time_start` bigint unsigned default 0 not null, modify `time_end` bigint unsigned default 0 not null, drop primary key, add primary key (job_db_inx, time_start), drop key archive_purge, add key archive_purge (time_end);'),
(1798515351,1798515351,'\"lab_usage_day_table\"','alter table \"lab_usage_day_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id_tres` int not null, modify `time_start` bigint unsigned not null, modify `count` bigint unsigned default 0 not null, modify `alloc_secs` bigint unsigned default 0 not null, modify `down_secs` bigint unsigned default 0 not null, modify `pdown_secs` bigint unsigned default 0 not null, modify `idle_secs` bigint unsigned default 0 not null, modify `plan_secs` bigint unsigned default 0 not null, modify `over_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_usage_hour_table\"','alter table \"lab_usage_hour_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id_tres` int not null, modify `time_start` bigint unsigned not null, modify `count` bigint unsigned default 0 not null, modify `alloc_secs` bigint unsigned default 0 not null, modify `down_secs` bigint unsigned default 0 not null, modify `pdown_secs` bigint unsigned default 0 not null, modify `idle_secs` bigint unsigned default 0 not null, modify `plan_secs` bigint unsigned default 0 not null, modify `over_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_usage_month_table\"','alter table \"lab_usage_month_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id_tres` int not null, modify `time_start` bigint unsigned not null, modify `count` bigint unsigned default 0 not null, modify `alloc_secs` bigint unsigned default 0 not null, modify `down_secs` bigint unsigned default 0 not null, modify `pdown_secs` bigint unsigned default 0 not null, modify `idle_secs` bigint unsigned default 0 not null, modify `plan_secs` bigint unsigned default 0 not null, modify `over_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_wckey_table\"','alter table \"lab_wckey_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `is_def` tinyint default 0 not null, modify `id_wckey` int unsigned not null auto_increment, modify `wckey_name` tinytext not null default \'\', modify `user` tinytext not null, drop primary key, add primary key (id_wckey), drop index udex, add unique index udex (wckey_name(42), user(42));'),
(1798515351,1798515351,'\"lab_wckey_usage_day_table\"','alter table \"lab_wckey_usage_day_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_wckey_usage_hour_table\"','alter table \"lab_wckey_usage_hour_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'\"lab_wckey_usage_month_table\"','alter table \"lab_wckey_usage_month_table\" modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0 not null, modify `id` int unsigned not null, modify `id_alt` int unsigned default 0 not null, modify `id_tres` int default 1 not null, modify `time_start` bigint unsigned not null, modify `alloc_secs` bigint unsigned default 0 not null, drop primary key, add primary key (id, id_tres, time_start), drop key archive_purge, add key archive_purge (mod_time);'),
(1798515351,1798515351,'acct_coord_table','alter table acct_coord_table modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0, modify `acct` tinytext not null, modify `user` tinytext not null, drop primary key, add primary key (acct(42), user(42)), drop key user, add key user (user(42));'),
(1798515351,1798515351,'acct_table','alter table acct_table modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0, modify `flags` int unsigned default 0, modify `name` tinytext not null, modify `description` text not null, modify `organization` text not null, drop primary key, add primary key (name(42));'),
(1798515351,1798515351,'clus_res_table','alter table clus_res_table modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0, modify `cluster` tinytext not null, modify `res_id` int not null, modify `allowed` int unsigned default 0, drop primary key, add primary key (res_id, cluster(42));'),
(1798515351,1798515351,'cluster_table','alter table cluster_table modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0, modify `name` tinytext not null, modify `id` smallint, modify `control_host` tinytext not null default \'\', modify `control_port` int unsigned not null default 0, modify `last_port` int unsigned not null default 0, modify `rpc_version` smallint unsigned not null default 0, modify `classification` smallint unsigned default 0, modify `dimensions` smallint unsigned default 1, modify `flags` int unsigned default 0, modify `federation` tinytext not null, modify `features` text not null default \'\', modify `fed_id` int unsigned default 0 not null, modify `fed_state` smallint unsigned not null, drop primary key, add primary key (name(42));'),
(1798515351,1798515351,'convert_version_table','alter table convert_version_table modify `mod_time` bigint unsigned default 0 not null, modify `version` int default 0, drop primary key, add primary key (version);'),
(1798515351,1798515351,'federation_table','alter table federation_table modify `creation_time` int unsigned not null, modify `mod_time` int unsigned default 0 not null, modify `deleted` tinyint default 0, modify `name` tinytext not null, modify `flags` int unsigned default 0, drop primary key, add primary key (name(42));'),
(1798515351,1798515351,'qos_table','alter table qos_table modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0, modify `id` int not null auto_increment, modify `name` tinytext not null, modify `description` text, modify `flags` int unsigned default 0, modify `grace_time` int unsigned default NULL, modify `max_jobs_pa` int default NULL, modify `max_jobs_per_user` int default NULL, modify `max_jobs_accrue_pa` int default NULL, modify `max_jobs_accrue_pu` int default NULL, modify `min_prio_thresh` int default NULL, modify `max_submit_jobs_pa` int default NULL, modify `max_submit_jobs_per_user` int default NULL, modify `max_tres_pa` text not null default \'\', modify `max_tres_pj` text not null default \'\', modify `max_tres_pn` text not null default \'\', modify `max_tres_pu` text not null default \'\', modify `max_tres_mins_pj` text not null default \'\', modify `max_tres_run_mins_pa` text not null default \'\', modify `max_tres_run_mins_pu` text not null default \'\', modify `min_tres_pj` text not null default \'\', modify `max_wall_duration_per_job` int default NULL, modify `grp_jobs` int default NULL, modify `grp_jobs_accrue` int default NULL, modify `grp_submit_jobs` int default NULL, modify `grp_tres` text not null default \'\', modify `grp_tres_mins` text not null default \'\', modify `grp_tres_run_mins` text not null default \'\', modify `grp_wall` int default NULL, modify `preempt` text not null default \'\', modify `preempt_mode` int default 0, modify `preempt_exempt_time` int unsigned default NULL, modify `priority` int unsigned default 0, modify `usage_factor` double default 1.0 not null, modify `usage_thres` double default NULL, modify `limit_factor` double default NULL, drop primary key, add primary key (id), drop index udex, add unique index udex (name(42));'),
(1798515351,1798515351,'res_table','alter table res_table modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0, modify `id` int not null auto_increment, modify `name` tinytext not null, modify `description` text default null, modify `manager` tinytext not null, modify `server` tinytext not null, modify `count` int unsigned default 0, modify `type` int unsigned default 0, modify `flags` int unsigned default 0, modify `last_consumed` int unsigned default 0, drop primary key, add primary key (id), drop index udex, add unique index udex (name(42), server(42), type);'),
(1798515351,1798515351,'tres_table','alter table tres_table modify `creation_time` bigint unsigned not null, modify `deleted` tinyint default 0 not null, modify `id` int not null auto_increment, modify `type` tinytext not null, modify `name` tinytext not null default \'\', drop primary key, add primary key (id), drop index udex, add unique index udex (type(42), name(42));'),
(1798515351,1798515351,'txn_table','alter table txn_table modify `deleted` tinyint default 0 not null, modify `id` int not null auto_increment, modify `timestamp` bigint unsigned default 0 not null, modify `action` smallint not null, modify `name` text not null, modify `actor` tinytext not null, modify `cluster` tinytext not null default \'\', modify `info` blob, drop primary key, add primary key (id), drop key archive_purge, add key archive_purge (timestamp, cluster(42));'),
(1798515351,1798515351,'user_table','alter table user_table modify `creation_time` bigint unsigned not null, modify `mod_time` bigint unsigned default 0 not null, modify `deleted` tinyint default 0, modify `name` tinytext not null, modify `admin_level` smallint default 1 not null, drop primary key, add primary key (name(42));');
/*!40000 ALTER TABLE `table_defs_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `tres_table`
--

DROP TABLE IF EXISTS `tres_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tres_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `type` tinytext NOT NULL,
  `name` tinytext NOT NULL DEFAULT '',
  PRIMARY KEY (`id`),
  UNIQUE KEY `udex` (`type`(42),`name`(42))
) ENGINE=InnoDB AUTO_INCREMENT=1001 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `tres_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `tres_table` WRITE;
/*!40000 ALTER TABLE `tres_table` DISABLE KEYS */;
INSERT INTO `tres_table` VALUES
(1798515351,0,1,'cpu',''),
(1798515351,0,2,'mem',''),
(1798515351,0,3,'energy',''),
(1798515351,0,4,'node',''),
(1798515351,0,5,'billing',''),
(1798515351,0,6,'fs','disk'),
(1798515351,0,7,'vmem',''),
(1798515351,0,8,'pages',''),
(1798515351,1,1000,'dynamic_offset','');
/*!40000 ALTER TABLE `tres_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `txn_table`
--

DROP TABLE IF EXISTS `txn_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `txn_table` (
  `deleted` tinyint(4) NOT NULL DEFAULT 0,
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `timestamp` bigint(20) unsigned NOT NULL DEFAULT 0,
  `action` smallint(6) NOT NULL,
  `name` text NOT NULL,
  `actor` tinytext NOT NULL,
  `cluster` tinytext NOT NULL DEFAULT '',
  `info` blob DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `archive_purge` (`timestamp`,`cluster`(42))
) ENGINE=InnoDB AUTO_INCREMENT=25 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `txn_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `txn_table` WRITE;
/*!40000 ALTER TABLE `txn_table` DISABLE KEYS */;
INSERT INTO `txn_table` VALUES
(0,1,1798515351,1405,'lab','root','','mod_time=1798515351, shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\',1,\', federation=\'\', fed_id=0, fed_state=0, features=\'\''),
(0,2,1798515351,1404,'id_assoc=2','root','lab','mod_time=1798515351, acct=\'root\', user=\'root\', `partition`=\'\', id_parent=\'1\', lineage=\'/0-root/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, is_def=1, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,3,1798515351,1404,'id_assoc=2','root','lab','mod_time=1798515351, acct=\'root\', user=\'root\', `partition`=\'\', id_parent=\'1\', lineage=\'/0-root/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, is_def=1, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,4,1798515351,1402,'lab','root','','description=\'lab\', organization=\'lab\', flags=\'0\''),
(0,5,1798515351,1404,'id_assoc=3','root','lab','mod_time=1798515351, acct=\'lab\', is_def=65534, parent_acct=\'root\', user=\'\', id_parent=\'1\', lineage=\'/lab/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,6,1798515352,1406,'alice','root','',''),
(0,7,1798515352,1406,'bob','root','',''),
(0,8,1798515352,1404,'id_assoc=4','root','lab','mod_time=1798515352, acct=\'lab\', is_def=1, user=\'alice\', `partition`=\'\', id_parent=\'3\', lineage=\'/lab/0-alice/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,9,1798515352,1404,'id_assoc=5','root','lab','mod_time=1798515352, acct=\'lab\', is_def=1, user=\'bob\', `partition`=\'\', id_parent=\'3\', lineage=\'/lab/0-bob/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,10,1798515413,1436,'(user=\'alice\' || user=\'bob\')','root','',NULL),
(0,11,1798515413,1439,'name in(\'alice\',\'bob\')','root','',NULL),
(0,12,1798515413,1438,'name=\'lab\'','root','',NULL),
(0,13,1798515413,1405,'aurora','root','','mod_time=1798515413, shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\',1,\', federation=\'\', fed_id=0, fed_state=0, features=\'\''),
(0,14,1798515413,1404,'id_assoc=2','root','aurora','mod_time=1798515413, acct=\'root\', user=\'root\', `partition`=\'\', id_parent=\'1\', lineage=\'/0-root/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, is_def=1, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,15,1798515413,1404,'id_assoc=2','root','aurora','mod_time=1798515413, acct=\'root\', user=\'root\', `partition`=\'\', id_parent=\'1\', lineage=\'/0-root/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, is_def=1, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,16,1798515413,1404,'id_assoc=3','root','aurora','mod_time=1798515413, acct=\'lab\', is_def=65534, parent_acct=\'root\', user=\'\', id_parent=\'1\', lineage=\'/lab/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,17,1798515413,1406,'alice','root','',''),
(0,18,1798515413,1406,'bob','root','',''),
(0,19,1798515413,1404,'id_assoc=4','root','aurora','mod_time=1798515413, acct=\'lab\', is_def=1, user=\'alice\', `partition`=\'\', id_parent=\'3\', lineage=\'/lab/0-alice/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,20,1798515413,1404,'id_assoc=5','root','aurora','mod_time=1798515413, acct=\'lab\', is_def=1, user=\'bob\', `partition`=\'\', id_parent=\'3\', lineage=\'/lab/0-bob/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,21,1798515414,1430,'name=\'aurora\'','slurm','','control_host=\'10.208.152.2\', control_port=6817, last_port=6817, rpc_version=10752, dimensions=1, flags=128'),
(0,22,1798515415,1402,'physics','root','','description=\'physics\', organization=\'physics\', flags=\'0\''),
(0,23,1798515415,1404,'id_assoc=6','root','aurora','mod_time=1798515415, acct=\'physics\', is_def=65534, parent_acct=\'root\', user=\'\', id_parent=\'1\', lineage=\'/physics/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\''),
(0,24,1798515415,1404,'id_assoc=7','root','aurora','mod_time=1798515415, acct=\'physics\', is_def=0, user=\'alice\', `partition`=\'\', id_parent=\'6\', lineage=\'/physics/0-alice/\', shares=1, grp_jobs=NULL, grp_jobs_accrue=NULL, grp_submit_jobs=NULL, grp_wall=NULL, max_jobs=NULL, max_jobs_accrue=NULL, min_prio_thresh=NULL, max_submit_jobs=NULL, max_wall_pj=NULL, priority=NULL, def_qos_id=NULL, qos=\'\', delta_qos=\'\'');
/*!40000 ALTER TABLE `txn_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;

--
-- Table structure for table `user_table`
--

DROP TABLE IF EXISTS `user_table`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `user_table` (
  `creation_time` bigint(20) unsigned NOT NULL,
  `mod_time` bigint(20) unsigned NOT NULL DEFAULT 0,
  `deleted` tinyint(4) DEFAULT 0,
  `name` tinytext NOT NULL,
  `admin_level` smallint(6) NOT NULL DEFAULT 1,
  PRIMARY KEY (`name`(42))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `user_table`
--

SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
LOCK TABLES `user_table` WRITE;
/*!40000 ALTER TABLE `user_table` DISABLE KEYS */;
INSERT INTO `user_table` VALUES
(1798515413,1798515413,0,'alice',1),
(1798515413,1798515413,0,'bob',1),
(1798515351,1798515351,0,'root',3);
/*!40000 ALTER TABLE `user_table` ENABLE KEYS */;
UNLOCK TABLES;
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*M!100616 SET NOTE_VERBOSITY=@OLD_NOTE_VERBOSITY */;

-- Dump completed on 2026-12-29  3:37:03
