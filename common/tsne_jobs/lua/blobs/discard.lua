#!lua flags=allow-oom
-- Removes staged blobs, but none that a job holds: a commit whose reply was lost may have gone through.
for _, blob in ipairs(args.blobs) do settle_blob(blob) end
