# A VPC with private subnets, whose way out is a NAT gateway, VPC endpoints, or nothing.

variable "nat" {
  type    = bool
  default = false
}

variable "endpoints" {
  description = "By service name."
  type        = map(object({ type = optional(string, "Interface"), attached = optional(bool, true), policy = optional(string) }))
  default     = {}
}

variable "inbound_ports" {
  description = "What the private subnets' ACL lets in from outside the VPC."
  type        = list(object({ from = number, to = number }))
  default     = [{ from = 1024, to = 65535 }]
}

data "aws_region" "this" {}

locals {
  cidr    = "10.60.0.0/16"
  zones   = formatlist("%s%s", data.aws_region.this.region, ["a", "b"])
  subnets = aws_subnet.private[*].id
}

resource "aws_vpc" "this" {
  cidr_block           = local.cidr
  enable_dns_hostnames = true
}

resource "aws_subnet" "private" {
  count             = length(local.zones)
  vpc_id            = aws_vpc.this.id
  availability_zone = local.zones[count.index]
  cidr_block        = cidrsubnet(local.cidr, 4, count.index + 1)
}

resource "aws_route_table" "private" {
  count  = length(local.zones)
  vpc_id = aws_vpc.this.id

  dynamic "route" {
    for_each = aws_nat_gateway.this
    content {
      cidr_block     = "0.0.0.0/0"
      nat_gateway_id = route.value.id
    }
  }
}

resource "aws_route_table_association" "private" {
  count          = length(local.zones)
  subnet_id      = element(local.subnets, count.index)
  route_table_id = aws_route_table.private[count.index].id
}

resource "aws_network_acl" "private" {
  vpc_id     = aws_vpc.this.id
  subnet_ids = local.subnets

  egress {
    rule_no    = 100
    action     = "allow"
    protocol   = "-1"
    cidr_block = "0.0.0.0/0"
    from_port  = 0
    to_port    = 0
  }

  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "-1"
    cidr_block = local.cidr
    from_port  = 0
    to_port    = 0
  }

  dynamic "ingress" {
    for_each = var.inbound_ports
    iterator = ports
    content {
      rule_no    = 200 + ports.key
      action     = "allow"
      protocol   = "tcp"
      cidr_block = "0.0.0.0/0"
      from_port  = ports.value.from
      to_port    = ports.value.to
    }
  }
}

output "vpc_id" {
  value = aws_vpc.this.id
}

output "subnet_ids" {
  value = local.subnets
}
