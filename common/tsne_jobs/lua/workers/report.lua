#!lua flags=allow-oom
-- Records progress, and a preview if there is one.
local job = leased_job()
if not job then return nil end
unlogged(function()
  update(job, {stage = args.stage, fraction = args.fraction, reported_at = now})
  if ARGV[2] then redis.call('SET', key('preview', job.id), ARGV[2]) end
end)
return 1
