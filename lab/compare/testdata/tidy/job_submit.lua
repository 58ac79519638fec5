--[[ The site's rules.
     Ask before you change them. ]]
function slurm_job_submit(job, partitions, uid)
    if job.name=="rare" then -- as agreed
        job.nice = 2147483648+100
    end
    job.comment = "seen -- once"
    job.environment.SITE = [[here]]
    return slurm.SUCCESS
end
function slurm_job_modify(request, job, partitions, uid) return slurm.SUCCESS end
