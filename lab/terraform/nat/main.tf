# Self-managed nodes behind a NAT gateway. Four independent mistakes can be switched on.

variable "faults" {
  description = "Any of architecture, bootstrap, reply_ports and access_entry."
  type        = set(string)
  default     = []
}

provider "aws" {
  region = "eu-central-1"
}

locals {
  pools = { workers = contains(var.faults, "architecture") ? "m7g.large" : "m7i.large" }
  user_data = {
    al2    = "#!/bin/bash\n/etc/eks/bootstrap.sh ${module.cluster.name}\n"
    al2023 = module.cluster.node_config
  }
}

module "network" {
  source        = "../modules/network"
  nat           = true
  inbound_ports = contains(var.faults, "reply_ports") ? [{ from = 443, to = 443 }] : [{ from = 1024, to = 65535 }]
}

module "cluster" {
  source        = "../modules/cluster"
  subnet_ids    = module.network.subnet_ids
  node_policies = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"]
}

resource "aws_eks_access_entry" "nodes" {
  count         = contains(var.faults, "access_entry") ? 0 : 1
  cluster_name  = module.cluster.name
  principal_arn = module.cluster.node_role.arn
  type          = "EC2_LINUX"
}

resource "aws_iam_instance_profile" "nodes" {
  name = "lab-nodes"
  role = module.cluster.node_role.name
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

resource "aws_launch_template" "pool" {
  for_each               = local.pools
  name                   = each.key
  image_id               = data.aws_ssm_parameter.image.value
  instance_type          = each.value
  vpc_security_group_ids = [module.cluster.security_group_id]
  user_data              = base64encode(local.user_data[contains(var.faults, "bootstrap") ? "al2" : "al2023"])

  iam_instance_profile {
    arn = aws_iam_instance_profile.nodes.arn
  }
}

resource "aws_autoscaling_group" "pool" {
  for_each                  = local.pools
  name                      = each.key
  min_size                  = 1
  max_size                  = 3
  vpc_zone_identifier       = module.network.subnet_ids
  wait_for_capacity_timeout = "0"

  launch_template {
    id      = aws_launch_template.pool[each.key].id
    version = "$Latest"
  }

  dynamic "tag" {
    for_each = { "kubernetes.io/cluster/${module.cluster.name}" = "owned" }
    content {
      key                 = tag.key
      value               = tag.value
      propagate_at_launch = true
    }
  }
}
