# A cluster on AWS: a small head, and four spot workers of 16 cores. `ray up` needs boto3.
cluster_name: mcdist
provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

max_workers: 4
head_node_type: head
available_node_types:
  head:
    resources: {CPU: 2}  # the other two are left to the learner and to Ray
    node_config: {InstanceType: m7a.xlarge}
  worker:
    min_workers: 4
    max_workers: 4
    resources: {}
    node_config:
      InstanceType: c7a.4xlarge
      InstanceMarketOptions: {MarketType: spot}

# Run `make wheel` first, and Ray's commands from the root of the repository.
file_mounts:
  ~/mcdist-wheel: dist

setup_commands:
  - test -d ~/mcdist-env || (python3 -m pip install --user uv && python3 -m uv venv --seed --python 3.12.8 ~/mcdist-env)
  - grep -qs mcdist-env ~/.bashrc || echo 'export PATH=~/mcdist-env/bin:$PATH' >> ~/.bashrc
  - ~/mcdist-env/bin/pip install --quiet boto3 "$(ls -t ~/mcdist-wheel/*.whl | head -1)[jobs]"
  # Again, for a wheel whose code has changed and whose version has not.
  - ~/mcdist-env/bin/pip install --quiet --force-reinstall --no-deps "$(ls -t ~/mcdist-wheel/*.whl | head -1)"
head_setup_commands: []

head_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
