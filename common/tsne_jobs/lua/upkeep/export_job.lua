#!lua flags=no-writes
-- A job's fields, and the blobs that it cannot do without.
local job = find_job(args.id)
if not job then return nil end
for _, role in ipairs(CHECKPOINT_ROLES) do job[role] = nil end
local blobs = {}
for _, role in ipairs(BLOB_ROLES) do blobs[role] = job[role] end
return cjson.encode({fields = job, blobs = blobs})
