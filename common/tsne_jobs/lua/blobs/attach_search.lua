#!lua flags=allow-oom
attach_search(args.data, args.search)
