# The whole set-up on one Linux host. docs/deployment.md has the steps.
#
# nginx and the product use the host's network: nginx then sees visitors' own addresses, and
# practice mode stays on loopback. Only ports 80 and 443 are open to other machines.
name: tacomet

x-product: &product
  image: tacomet-lab
  pull_policy: never
  network_mode: host
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 5m # for a running job to save its checkpoint
  volumes: ["home:/var/lib/tacomet", "/tmp"]
  env_file: .env
  environment:
    TACOMET_PUBLIC_URL: ${TACOMET_PUBLIC_URL:?}
    TACOMET_SECRET_KEY: ${TACOMET_SECRET_KEY:?}
    TACOMET_PROXIES: "1"
    TACOMET_LOG_FORMAT: json
    TACOMET_PRACTICE_URL: http://127.0.0.1:8001
    DATABASE_URL: postgres://tacomet:${POSTGRES_PASSWORD:?}@127.0.0.1:5432/tacomet
    REDIS_URL: redis://:${REDIS_PASSWORD:?}@127.0.0.1:6379/0
    TACOMET_STORAGE_URL: s3://tacomet
    TACOMET_STORAGE_ENDPOINT: http://127.0.0.1:8333
    TACOMET_STORAGE_KEY_ID: tacomet
    TACOMET_STORAGE_SECRET: ${TACOMET_STORAGE_SECRET:?}
  depends_on:
    web: { condition: service_healthy }

# Each container has a host name of its own, since its process ids mean nothing in another.
services:
  nginx:
    image: nginx:stable
    network_mode: host
    restart: unless-stopped
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - /etc/tacomet/tls:/etc/tacomet/tls:ro
      - /var/www/html:/var/www/html:ro

  web:
    <<: *product
    build: { context: .., dockerfile: deploy/Dockerfile }
    hostname: web
    command: web
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz", timeout=5)
      start_period: 10m # it may be migrating
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }
      s3: { condition: service_healthy }

  default:
    <<: *product
    hostname: default
    command: worker --queue default

  interactive:
    <<: *product
    hostname: interactive
    command: worker --queue interactive

  models:
    <<: *product
    hostname: models
    command: worker --queue models

  # For each further GPU, copy this with its number.
  gpu-0:
    <<: *product
    profiles: [gpu]
    hostname: gpu-0
    command: worker --queue models --gpu 0
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

  practice:
    <<: *product
    hostname: practice
    command: practice

  postgres:
    image: postgres:15
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    shm_size: 256m
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: tacomet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username tacomet
      interval: 5s
      start_period: 2m

  redis:
    image: redis:7
    restart: unless-stopped
    ports: ["127.0.0.1:6379:6379"]
    # Nothing is saved, since workers send a lost message again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    entrypoint: weed
    # Its other ports ask for no key, so they stay on the container's own loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024
      -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: tacomet
      AWS_SECRET_ACCESS_KEY: ${TACOMET_STORAGE_SECRET:?}
    post_start:
      - command: [sh, -c, "until echo s3.bucket.list | weed shell | grep -q tacomet; do echo s3.bucket.create -name tacomet | weed shell; sleep 1; done"]
    healthcheck:
      test: wget -q -O /dev/null http://127.0.0.1:8333/status
      interval: 5s
      start_period: 2m

volumes:
  home:
  postgres:
  s3:
