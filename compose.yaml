# `docker compose up` starts JupyterLab and a leaderboard. They share the image, and no volume.
x-common: &common
  build: .
  user: ${HOST_USER:-1000:1000}
  init: true
  restart: unless-stopped

services:
  lab:
    <<: *common
    ports: ["127.0.0.1:${LAB_PORT:-8888}:8888"]
    volumes: ["${LESSONS:-lessons}:/work"]

  board:
    <<: *common
    command: serve
    environment:
      GLITCHLAB_NEW: ${GLITCHLAB_NEW:---sealed}
    ports: ["${BOARD_PORT:-8000}:8000"]
    volumes: ["${EVENT:-event}:/work"]

volumes:
  lessons:
  event:
