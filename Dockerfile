ARG BASE_IMAGE=python:3.11-slim
FROM ${BASE_IMAGE}

ENV PATH=/opt/glitchlab/bin:$PATH GLITCHLAB_DATA=/opt/glitchlab-data
RUN --mount=type=bind,target=/source \
    python -m venv /opt/glitchlab \
    && pip install --no-cache-dir --constraint /source/constraints.txt "/source[hub]"

# With the real data inside, the room needs no network. Without it, lessons use the stand-ins.
RUN mkdir -p $GLITCHLAB_DATA \
    && { GLITCHLAB_CACHE=/tmp/fetch glitchlab data copy $GLITCHLAB_DATA || echo "Built WITHOUT some real data."; } \
    && rm -rf /tmp/fetch

# Open to every uid, so that the container can run as whoever owns a mounted folder.
RUN useradd --uid 1000 --create-home student && install -d -m 1777 /work /home/student
COPY --chmod=755 docker/start /usr/local/bin/start

USER 1000
ENV HOME=/home/student SHELL=/bin/bash
WORKDIR /work
EXPOSE 8888 8000
ENTRYPOINT ["start"]
CMD ["lab"]
