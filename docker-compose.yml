# docker compose up --build --scale worker=2
name: tsne

x-tsne: &tsne
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:7.4
    user: redis
    restart: unless-stopped
    environment:
      # In bytes, or as Redis writes sizes (4gb). By default a quarter of the machine's memory.
      MAXMEMORY: ${REDIS_MAXMEMORY:-}
    command:
      - sh
      - -c
      - >-
        exec redis-server
        --maxmemory "$${MAXMEMORY:-$$(( $$(getconf _PHYS_PAGES) * $$(getconf PAGESIZE) / 4 ))}"
        --maxmemory-policy noeviction
        --appendonly yes --appendfsync always --save ""
        --auto-aof-rewrite-min-size 512mb --rdbcompression no --lazyfree-lazy-expire yes
        --port 6379
    volumes:
      - jobs:/data
    stop_grace_period: 1m
    healthcheck:
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]
      interval: 2s
      start_period: 5m

  api:
    <<: *tsne
    command: [tsne, api]
    environment:
      TSNE_REDIS_URL: redis://redis:6379
      TSNE_STORAGE_URL: file:///home/tsne/arrays
      TSNE_HOST: 0.0.0.0
      TSNE_API_KEYS: ${TSNE_API_KEYS:-}
      # Safe only because the port is published on loopback. Before publishing it further, set keys.
      TSNE_ALLOW_OPEN_ACCESS: "true"
      TSNE_ALLOWED_HOSTS: api
    volumes:
      - arrays:/home/tsne/arrays
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *tsne
    command: [tsne, worker]
    environment:
      TSNE_REDIS_URL: redis://redis:6379
      TSNE_STORAGE_URL: file:///home/tsne/arrays
    volumes:
      - arrays:/home/tsne/arrays
      - kernels:/home/tsne/kernels
    healthcheck:
      test: [CMD, tsne, worker, --check]
      interval: 30s
      start_period: 10m

volumes:
  arrays:
  jobs:
  kernels:
