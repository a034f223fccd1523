# An EKS control plane with a private endpoint, and a role for its nodes.

variable "subnet_ids" {
  type = list(string)
}

variable "node_policies" {
  type = set(string)
}

locals {
  trusted = { cluster = "eks", node = "ec2" }
}

resource "aws_iam_role" "this" {
  for_each = local.trusted
  name     = "lab-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${each.value}.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "cluster" {
  role       = aws_iam_role.this["cluster"].name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each   = var.node_policies
  role       = aws_iam_role.this["node"].name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_eks_cluster" "this" {
  name     = "lab"
  version  = "1.34"
  role_arn = aws_iam_role.this["cluster"].arn

  access_config {
    authentication_mode = "API"
  }

  vpc_config {
    subnet_ids              = var.subnet_ids
    endpoint_private_access = true
    endpoint_public_access  = false
  }
}

output "name" {
  value = aws_eks_cluster.this.name
}

output "issuer" {
  value = aws_eks_cluster.this.identity[0].oidc[0].issuer
}

output "security_group_id" {
  value = aws_eks_cluster.this.vpc_config[0].cluster_security_group_id
}

output "node_role" {
  value = { name = aws_iam_role.this["node"].name, arn = aws_iam_role.this["node"].arn }
}

output "node_config" {
  description = "What an AL2023 node must be told."
  value = yamlencode({
    apiVersion = "node.eks.aws/v1alpha1"
    kind       = "NodeConfig"
    spec = {
      cluster = {
        name                 = aws_eks_cluster.this.name
        apiServerEndpoint    = aws_eks_cluster.this.endpoint
        certificateAuthority = aws_eks_cluster.this.certificate_authority[0].data
        cidr                 = aws_eks_cluster.this.kubernetes_network_config[0].service_ipv4_cidr
      }
    }
  })
}
