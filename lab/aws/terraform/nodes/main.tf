# A group whose cluster, subnet and template are all managed elsewhere.

variable "subnet" {
  type = string
}

variable "template" {
  type = string
}

resource "aws_autoscaling_group" "more" {
  name                = "more"
  min_size            = 1
  max_size            = 1
  vpc_zone_identifier = [var.subnet]

  launch_template {
    name    = var.template
    version = "1"
  }

  tag {
    key                 = "kubernetes.io/cluster/shop"
    value               = "owned"
    propagate_at_launch = true
  }
}
