function slurm_job_submit(job, partitions, uid)
  if job.partition == nil and job.time_limit <= 10 then
    job.partition = "quick"
    slurm.log_user("a short job goes to quick")
  end
  return slurm.SUCCESS
end

function slurm_job_modify(request, job, partitions, uid)
  return slurm.SUCCESS
end
