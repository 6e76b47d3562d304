# One image for the web server, the workers and the commands. Build it from the checkout's root.
FROM python:3.13-slim
# One thread for each process's sums: the processes share the cores among them.
ENV CROWDSITE_DATA=/data OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONUNBUFFERED=1
# For figures as PNG files, in scripts that Matplotlib's own font lacks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN pip install --no-cache-dir "/source[production]" \
    && useradd --create-home --uid 1000 crowdsite \
    && install -d -o crowdsite -m 700 /data
USER crowdsite
WORKDIR /home/crowdsite
EXPOSE 8000
CMD ["gunicorn", "--config", "python:crowdsite.gunicorn", "--bind", "0.0.0.0:8000"]
