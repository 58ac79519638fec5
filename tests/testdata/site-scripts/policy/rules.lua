local bypass = "trusted"
return {check = function(job)
	if job.name == "slow" then job.qos = "long" end
	if job.name == "risky" and job.account ~= bypass then return slurm.ERROR end
	return slurm.SUCCESS
end}
