# Gives the executor this machine's GPUs, as one host. It needs the NVIDIA Container Toolkit.
#   docker compose -f docker-compose.yml -f docker-compose.gpu.yml up -d
services:
  executor:
    environment:
      WEFT_EXECUTOR_PRETEND_HOSTS: "0"
      # A container's own host name changes whenever it is made again.
      WEFT_EXECUTOR_NAME: ${WEFT_HOST_NAME:-gpu-host}
    # Or nvidia-smi would not list the machine's other processes on a GPU.
    pid: host
    shm_size: 16g
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, utility]
