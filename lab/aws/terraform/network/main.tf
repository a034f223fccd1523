# The network of the `nat` configuration, as a state of its own.

variable "nat" {
  type = bool
}

variable "inbound_ports" {
  type    = list(object({ from = number, to = number }))
  default = [{ from = 1024, to = 65535 }]
}

provider "aws" {
  region = "eu-central-1"
}

module "network" {
  source        = "../modules/network"
  nat           = var.nat
  inbound_ports = var.inbound_ports
}
