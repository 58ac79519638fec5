-- Accepts every request, and leaves a mark when it stages data in.
function slurm_bb_data_in(job_id)
	io.open("/shared/staged-" .. job_id, "w"):close()
	return slurm.SUCCESS
end

local function accept() return slurm.SUCCESS end
for _, step in ipairs({
	"job_process", "pools", "job_teardown", "setup", "test_data_in", "real_size", "paths", "pre_run", "post_run",
	"data_out", "test_data_out", "get_status",
}) do
	_G["slurm_bb_" .. step] = _G["slurm_bb_" .. step] or accept
end
