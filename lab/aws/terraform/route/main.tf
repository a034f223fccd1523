# Nothing but a route to a NAT gateway, in a network that is managed elsewhere.

variable "nat_by_table" {
  type = map(string)
}

resource "aws_route" "out" {
  for_each               = var.nat_by_table
  route_table_id         = each.key
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = each.value
}
