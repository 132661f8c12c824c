# What commands find in a Docker sandbox. docs/sandbox.md lists what another image must have.
ARG BASE=node:24.16.0-bookworm-slim
FROM $BASE

RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    ca-certificates curl ffmpeg git iptables jq procps python3 python3-pip python3-venv ripgrep unzip \
  && rm -rf /var/lib/apt/lists/*

# Debian's is too old for most sites.
RUN pip install --no-cache-dir --break-system-packages 'yt-dlp[default]==2026.3.17'
