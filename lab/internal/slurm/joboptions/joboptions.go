// Package joboptions names the options that describe a job. It imports nothing, so that a host command starts quickly.
package joboptions

// WithValue are those of sbatch that need a value, in any supported version.
const WithValue = `A B C D F G J L N S a b c d e i m n o p q t w x
	account acctg-freq array batch bb bbf begin chdir cluster-constraint comment constraint container container-id container-type
	context core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency distribution error exclude
	export export-file extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags
	hint input job-name kill-on-invalid-dep licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mem-update
	mincpus network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres
	open-mode output partition power prefer priority profile qos reservation resources segment signal sockets-per-node switches
	tasks-per-node thread-spec threads-per-core time time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey wrap`
