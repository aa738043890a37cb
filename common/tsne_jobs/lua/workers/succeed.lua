#!lua flags=allow-oom
local job = leased_job()
if not job then return nil end
if not blob_is_whole(args.blob) then return redis.error_reply('TRYAGAIN the staged result has expired') end
update(job, {result = args.blob, outcome = args.outcome, stage = 'done', fraction = 1})
if job.checkpoint_searching and job.keep_data then attach_search(job.data, let_go(job, 'checkpoint_searching')) end
for name, amount in pairs(args.counts) do count(name, amount) end
end_job(job, 'succeeded')
return 1
