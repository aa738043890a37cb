"""Running the service: `tsne up`, `tsne api` and `tsne worker`."""
