variable "user_data" {}
variable "launch" {}

data "cloudinit_config" "boot" {
  gzip          = false
  base64_encode = false

  part {
    content_type = "text/x-shellscript"
    content      = var.user_data
  }
}

resource "aws_instance" "this" {
  ami           = var.launch.ami
  instance_type = var.launch.type
  user_data     = data.cloudinit_config.boot.rendered

  lifecycle {
    ignore_changes = [user_data]
  }
}
