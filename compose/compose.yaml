# Written by `slurmlab compose` for Slurm 26.05. Change the lab.yaml and write it again, rather than edit it.
#
#   docker compose up -d
#   docker compose exec -u USER -w /shared login bash
#   docker compose down -v
services:
  accounting:
    image: ${SLURMLAB_IMAGE:-slurmlab:testing-compose}
    build:
      context: ../images
      args:
        APT_SETTINGS: ${SLURMLAB_APT_SETTINGS:-}
        BASE: ${SLURMLAB_BASE:-debian:testing-slim}
        MIRROR: ${SLURMLAB_MIRROR:-}
        PACKAGES: ""
        SLURM: testing
        SUITE: testing
    hostname: accounting
    command: [accounting]
    init: false
    healthcheck:
      test:
        - NONE
    networks: {lab: {ipv4_address: 10.212.0.4}}
    tmpfs:
      - /run:exec,mode=755
    ulimits: {nofile: 16384}
    volumes:
      - {type: volume, source: 0-slurmlab, target: /var/lib/slurmlab, volume: {nocopy: true}}
      - {type: volume, source: 1-home, target: /home, volume: {nocopy: true}}
      - {type: volume, source: 2-shared, target: /shared, volume: {nocopy: true}}
      - {type: bind, source: ./plan, target: /var/lib/slurmlab/plan, read_only: true}
  controller:
    image: ${SLURMLAB_IMAGE:-slurmlab:testing-compose}
    hostname: controller
    command: [controller]
    init: false
    depends_on: {accounting: {condition: service_started}}
    healthcheck:
      test:
        - NONE
    networks: {lab: {ipv4_address: 10.212.0.2}}
    tmpfs:
      - /run:exec,mode=755
    ulimits: {nofile: 16384}
    volumes:
      - {type: volume, source: 0-slurmlab, target: /var/lib/slurmlab, volume: {nocopy: true}}
      - {type: volume, source: 1-home, target: /home, volume: {nocopy: true}}
      - {type: volume, source: 2-shared, target: /shared, volume: {nocopy: true}}
      - {type: bind, source: ./plan, target: /var/lib/slurmlab/plan, read_only: true}
  login:
    image: ${SLURMLAB_IMAGE:-slurmlab:testing-compose}
    hostname: login
    command: [login]
    init: false
    depends_on: {accounting: {condition: service_started}}
    healthcheck:
      test:
        - CMD
        - /usr/lib/slurmlab/call
        - login-ready
      interval: 2s
      start_period: 2m
    networks: {lab: {ipv4_address: 10.212.0.5}}
    tmpfs:
      - /run:exec,mode=755
    ulimits: {nofile: 16384}
    volumes:
      - {type: volume, source: 0-slurmlab, target: /var/lib/slurmlab, volume: {nocopy: true}}
      - {type: volume, source: 1-home, target: /home, volume: {nocopy: true}}
      - {type: volume, source: 2-shared, target: /shared, volume: {nocopy: true}}
      - {type: bind, source: ./plan, target: /var/lib/slurmlab/plan, read_only: true}
  node1:
    image: ${SLURMLAB_IMAGE:-slurmlab:testing-compose}
    hostname: node1
    command: [node]
    init: false
    depends_on: {accounting: {condition: service_started}}
    healthcheck:
      test:
        - NONE
    networks: {lab: {ipv4_address: 10.212.0.10}}
    tmpfs:
      - /run:exec,mode=755
    ulimits: {nofile: 16384}
    volumes:
      - {type: volume, source: 0-slurmlab, target: /var/lib/slurmlab, volume: {nocopy: true}}
      - {type: volume, source: 1-home, target: /home, volume: {nocopy: true}}
      - {type: volume, source: 2-shared, target: /shared, volume: {nocopy: true}}
      - {type: bind, source: ./plan, target: /var/lib/slurmlab/plan, read_only: true}
    cap_add: [SYS_ADMIN, SYS_PTRACE, SYS_NICE]
    security_opt: [apparmor=unconfined]
    device_cgroup_rules: ["c 120:0 rwm", "c 120:1 rwm", "c 120:2 rwm", "c 120:3 rwm", "c 120:4 rwm", "c 120:5 rwm", "c 120:6 rwm", "c 120:7 rwm", "c 120:8 rwm", "c 120:9 rwm", "c 120:10 rwm", "c 120:11 rwm", "c 120:12 rwm", "c 120:13 rwm", "c 120:14 rwm", "c 120:15 rwm", "c 120:16 rwm", "c 120:17 rwm", "c 120:18 rwm", "c 120:19 rwm", "c 120:20 rwm", "c 120:21 rwm", "c 120:22 rwm", "c 120:23 rwm", "c 120:24 rwm", "c 120:25 rwm", "c 120:26 rwm", "c 120:27 rwm", "c 120:28 rwm", "c 120:29 rwm", "c 120:30 rwm", "c 120:31 rwm", "c 120:32 rwm", "c 120:33 rwm", "c 120:34 rwm", "c 120:35 rwm", "c 120:36 rwm", "c 120:37 rwm", "c 120:38 rwm", "c 120:39 rwm", "c 120:40 rwm", "c 120:41 rwm", "c 120:42 rwm", "c 120:43 rwm", "c 120:44 rwm", "c 120:45 rwm", "c 120:46 rwm", "c 120:47 rwm", "c 120:48 rwm", "c 120:49 rwm", "c 120:50 rwm", "c 120:51 rwm", "c 120:52 rwm", "c 120:53 rwm", "c 120:54 rwm", "c 120:55 rwm", "c 120:56 rwm", "c 120:57 rwm", "c 120:58 rwm", "c 120:59 rwm", "c 120:60 rwm", "c 120:61 rwm", "c 120:62 rwm", "c 120:63 rwm"]
  node2:
    image: ${SLURMLAB_IMAGE:-slurmlab:testing-compose}
    hostname: node2
    command: [node]
    init: false
    depends_on: {login: {condition: service_healthy}}
    healthcheck:
      test:
        - NONE
    networks: {lab: {ipv4_address: 10.212.0.11}}
    tmpfs:
      - /run:exec,mode=755
    ulimits: {nofile: 16384}
    volumes:
      - {type: volume, source: 0-slurmlab, target: /var/lib/slurmlab, volume: {nocopy: true}}
      - {type: volume, source: 1-home, target: /home, volume: {nocopy: true}}
      - {type: volume, source: 2-shared, target: /shared, volume: {nocopy: true}}
      - {type: bind, source: ./plan, target: /var/lib/slurmlab/plan, read_only: true}
    cap_add: [SYS_ADMIN, SYS_PTRACE, SYS_NICE]
    security_opt: [apparmor=unconfined]
    device_cgroup_rules: ["c 120:0 rwm", "c 120:1 rwm", "c 120:2 rwm", "c 120:3 rwm", "c 120:4 rwm", "c 120:5 rwm", "c 120:6 rwm", "c 120:7 rwm", "c 120:8 rwm", "c 120:9 rwm", "c 120:10 rwm", "c 120:11 rwm", "c 120:12 rwm", "c 120:13 rwm", "c 120:14 rwm", "c 120:15 rwm", "c 120:16 rwm", "c 120:17 rwm", "c 120:18 rwm", "c 120:19 rwm", "c 120:20 rwm", "c 120:21 rwm", "c 120:22 rwm", "c 120:23 rwm", "c 120:24 rwm", "c 120:25 rwm", "c 120:26 rwm", "c 120:27 rwm", "c 120:28 rwm", "c 120:29 rwm", "c 120:30 rwm", "c 120:31 rwm", "c 120:32 rwm", "c 120:33 rwm", "c 120:34 rwm", "c 120:35 rwm", "c 120:36 rwm", "c 120:37 rwm", "c 120:38 rwm", "c 120:39 rwm", "c 120:40 rwm", "c 120:41 rwm", "c 120:42 rwm", "c 120:43 rwm", "c 120:44 rwm", "c 120:45 rwm", "c 120:46 rwm", "c 120:47 rwm", "c 120:48 rwm", "c 120:49 rwm", "c 120:50 rwm", "c 120:51 rwm", "c 120:52 rwm", "c 120:53 rwm", "c 120:54 rwm", "c 120:55 rwm", "c 120:56 rwm", "c 120:57 rwm", "c 120:58 rwm", "c 120:59 rwm", "c 120:60 rwm", "c 120:61 rwm", "c 120:62 rwm", "c 120:63 rwm"]
networks:
  lab:
    ipam:
      config:
        - subnet: 10.212.0.0/22
volumes:
  0-slurmlab: {}
  1-home: {}
  2-shared: {}
