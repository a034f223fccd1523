resource "aws_security_group" "endpoints" {
  name   = "endpoints"
  vpc_id = aws_vpc.this.id

  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = [local.cidr]
  }
}

resource "aws_vpc_endpoint" "this" {
  for_each            = var.endpoints
  vpc_id              = aws_vpc.this.id
  service_name        = "com.amazonaws.${data.aws_region.this.region}.${each.key}"
  vpc_endpoint_type   = each.value.type
  policy              = each.value.policy
  route_table_ids     = each.value.type == "Gateway" && each.value.attached ? aws_route_table.private[*].id : null
  subnet_ids          = each.value.type == "Interface" && each.value.attached ? local.subnets : null
  private_dns_enabled = each.value.type == "Interface" && each.value.attached ? true : null
  security_group_ids  = each.value.type == "Interface" ? [aws_security_group.endpoints.id] : null
}
