# A managed node group in a VPC with no way out but its endpoints. Five independent mistakes can be switched on.

variable "faults" {
  description = "Any of volume_key, ec2_endpoint, ecr_policy, s3_endpoint and sts_endpoint."
  type        = set(string)
  default     = []
}

provider "aws" {
  region = "eu-central-1"
}

data "aws_caller_identity" "this" {}

locals {
  iam          = "arn:aws:iam::${data.aws_caller_identity.this.account_id}"
  scaling_role = "${local.iam}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"
  issuer       = trimprefix(module.cluster.issuer, "https://")
}

module "network" {
  source = "../modules/network"

  endpoints = merge(
    { for service in ["ecr.api", "ecr.dkr"] : service => { policy = data.aws_iam_policy_document.registry.json } },
    { for service in ["ec2", "sts"] : service => {} if !contains(var.faults, "${service}_endpoint") },
    { s3 = contains(var.faults, "s3_endpoint") ? { type = "Interface", attached = false } : { type = "Gateway", attached = true } },
  )
}

data "aws_iam_policy_document" "registry" {
  statement {
    effect    = "Deny"
    actions   = ["*"]
    resources = ["*"]
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    condition {
      test     = "StringNotEquals"
      variable = "aws:SourceVpc"
      values   = [module.network.vpc_id]
    }
  }

  dynamic "statement" {
    for_each = contains(var.faults, "ecr_policy") ? [] : ["ecr:*"]
    content {
      actions   = [statement.value]
      resources = ["*"]
      principals {
        type        = "*"
        identifiers = ["*"]
      }
    }
  }
}

module "cluster" {
  source        = "../modules/cluster"
  subnet_ids    = module.network.subnet_ids
  node_policies = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"]
}

resource "aws_iam_openid_connect_provider" "this" {
  url            = module.cluster.issuer
  client_id_list = ["sts.amazonaws.com"]
}

resource "aws_iam_role" "cni" {
  name = "lab-cni"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = aws_iam_openid_connect_provider.this.arn }
      Condition = { StringEquals = { "${local.issuer}:sub" = "system:serviceaccount:kube-system:aws-node" } }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "cni" {
  role       = aws_iam_role.cni.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"
}

resource "aws_eks_addon" "cni" {
  cluster_name             = module.cluster.name
  addon_name               = "vpc-cni"
  service_account_role_arn = aws_iam_role.cni.arn
}

resource "aws_kms_key" "volumes" {
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      for principal in compact(["${local.iam}:root", contains(var.faults, "volume_key") ? "" : local.scaling_role]) :
      { Effect = "Allow", Action = "kms:*", Resource = "*", Principal = { AWS = principal } }
    ]
  })
}

resource "aws_launch_template" "workers" {
  name = "workers"

  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      volume_size = 40
      encrypted   = true
      kms_key_id  = aws_kms_key.volumes.arn
    }
  }
}

resource "aws_eks_node_group" "workers" {
  cluster_name    = module.cluster.name
  node_group_name = "workers"
  node_role_arn   = module.cluster.node_role.arn
  subnet_ids      = module.network.subnet_ids
  ami_type        = "AL2023_x86_64_STANDARD"
  instance_types  = ["m6i.large"]

  launch_template {
    id      = aws_launch_template.workers.id
    version = aws_launch_template.workers.latest_version
  }

  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 3
  }
}
