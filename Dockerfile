FROM python:3.13-slim

# OpenMP is the quickest of the thread pools that numba can use. The fonts are for labels in plots.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 tsne

WORKDIR /src
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY common common
COPY service service
COPY worker worker
RUN pip install --no-cache-dir --no-deps .

USER 1000
WORKDIR /home/tsne
# A volume that is mounted here takes its owner from this folder.
RUN mkdir --mode 700 arrays
# The kernels are compiled into the image. On another type of processor they compile once more, at start.
ENV NUMBA_CACHE_DIR=/home/tsne/kernels
RUN ["python", "-c", "from tsne_core.warmup import warm_up; warm_up()"]

EXPOSE 8000
CMD ["tsne", "up"]
