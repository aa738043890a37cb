#!lua flags=no-writes
local job = owned_job(args.id)
return job and cjson.encode(describe(job))
