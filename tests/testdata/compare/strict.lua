local seen = 0

function slurm_job_submit(job, partitions, uid)
  if job.time_limit == slurm.NO_VAL then
    slurm.log_user("please give --time")
    return slurm.ERROR
  end
  seen, total = seen + 1, (total or 0) + 1
  if job.comment == "count" then
    slurm.log_user("request %d of %d, %s", seen, total, next(slurm.jobs) and "among others" or "alone")
  end
  if job.comment ~= nil and job.comment:find("echo") then
    slurm.log_user("%s", job.comment)
  end
  return slurm.SUCCESS
end

function slurm_job_modify(request, job, partitions, uid)
  return slurm.SUCCESS
end
return slurm.SUCCESS
