function slurm_job_submit(job, partitions, uid)
	if job.name == "mining" then
		slurm.log_user("quarry does not allow mining")
		return slurm.ERROR
	end
	return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, uid)
	return slurm.SUCCESS
end
