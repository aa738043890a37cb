"""The search in near-linear time: a rough first guess at each row's neighbours, which is then improved."""
