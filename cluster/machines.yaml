# A cluster of your own Linux machines. Each needs SSH, rsync, and the same Python 3.11 or later.
cluster_name: mcdist
provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]
auth:
  ssh_user: ubuntu
  # ssh_private_key: ~/.ssh/id_ed25519

# Run `make wheel` first, and Ray's commands from the root of the repository.
file_mounts:
  ~/mcdist-wheel: dist

setup_commands:
  - test -d ~/mcdist-env || python3 -m venv ~/mcdist-env
  - grep -qs mcdist-env ~/.bashrc || echo 'export PATH=~/mcdist-env/bin:$PATH' >> ~/.bashrc
  - ~/mcdist-env/bin/pip install --quiet "$(ls -t ~/mcdist-wheel/*.whl | head -1)[jobs]"
  # Again, for a wheel whose code has changed and whose version has not.
  - ~/mcdist-env/bin/pip install --quiet --force-reinstall --no-deps "$(ls -t ~/mcdist-wheel/*.whl | head -1)"

# `ray stop` ends every Ray on a machine, so share none of them with another cluster.
head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
