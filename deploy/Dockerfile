# From the repository's root: docker build --file deploy/Dockerfile --tag tacomet-lab .
FROM python:3.14-slim

# On a GPU, torch compiles some of its kernels' launchers when it first needs them.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source
RUN useradd --uid 10001 --create-home --home-dir /var/lib/tacomet tacomet

USER tacomet
WORKDIR /var/lib/tacomet
ENV TACOMET_HOME=/var/lib/tacomet
ENTRYPOINT ["tacomet"]
