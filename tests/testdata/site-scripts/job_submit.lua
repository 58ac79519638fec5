package.path = "/opt/harbour/lua/?.lua;" .. package.path
function slurm_job_submit(job) return require("rules").check(job) end
function slurm_job_modify() return slurm.SUCCESS end
