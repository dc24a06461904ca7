resource "aws_instance" "overridden" {
  user_data = local.script

  lifecycle {
    ignore_changes = [user_data]
  }
}
