function slurm_job_submit(job, partitions, uid)
  if job.name == "«rare|other»" then job.nice = 2147483648 + «100|200» end
  job.comment = "«seen -- once|seen -- twice|shown»"
  job.environment.SITE = [[«here|there|shown»]]
  return slurm.SUCCESS
end

function slurm_job_modify(request, job, partitions, uid)
  return slurm.«SUCCESS|ERROR»
end
