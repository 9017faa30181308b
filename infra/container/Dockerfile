# From the repository's root: docker build -f infra/container/Dockerfile -t groundwell .
FROM python:3.13-slim

WORKDIR /src
COPY requirements requirements
RUN pip install --no-cache-dir -r requirements/runtime.txt
COPY pyproject.toml README.md LICENSE ./
COPY functions functions
COPY infra infra
COPY sql sql
RUN pip install --no-cache-dir --no-deps .

RUN useradd --create-home --uid 10001 groundwell
USER 10001
WORKDIR /home/groundwell
ENV PORT=8000
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import os, urllib.request as r; r.urlopen('http://127.0.0.1:' + os.environ['PORT'] + '/health')"]
ENTRYPOINT ["groundwell"]
CMD ["serve", "--host", "0.0.0.0"]
