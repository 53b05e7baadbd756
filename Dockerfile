FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[traces]' \
    && rm -r /source \
    && useradd --system --create-home agentrun \
    && install --directory --owner agentrun --mode 700 /data

USER agentrun
ENV AGENTRUN_DATA_DIR=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["agentrun"]
CMD ["serve", "--host", "0.0.0.0"]
