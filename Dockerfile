# CPU by default. For CUDA: docker build --build-arg TORCH=cu130 .
FROM python:3.11-slim-bookworm AS build
ARG TORCH=cpu
ENV PATH=/opt/peakmix/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt .
RUN python -m venv /opt/peakmix \
 && pip install --no-deps --constraint constraints.txt --index-url "https://download.pytorch.org/whl/${TORCH}" torch
COPY . .
RUN pip install --constraint constraints.txt ".[media]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home peakmix \
 && install -d -o peakmix -m 0700 /data /blobs \
 && install -d -o peakmix -m 0755 /secrets
COPY --from=build /opt/peakmix /opt/peakmix
ENV PATH=/opt/peakmix/bin:$PATH PEAKMIX_DATA_DIR=/data
ENV PEAKMIX_ENCODER_CACHE=/data/encoders HF_HOME=/data/hub
# On CUDA, PyTorch would build some products with Triton, which needs a compiler.
ENV TORCH_DISABLE_NATIVE_JIT=1
USER peakmix
WORKDIR /home/peakmix
EXPOSE 8000
CMD ["peakmix", "serve", "--host", "0.0.0.0"]
