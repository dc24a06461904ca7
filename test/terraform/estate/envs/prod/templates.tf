resource "aws_launch_template" "queue" {
  name          = "queue"
  image_id      = var.ami
  instance_type = "t3.micro"
  user_data     = base64encode(local.script)

  lifecycle {
    ignore_changes = [user_data]
  }
}

resource "aws_autoscaling_group" "queue" {
  name               = "queue"
  availability_zones = ["us-east-1a"]
  min_size           = 1
  max_size           = 1

  launch_template {
    id      = aws_launch_template.queue.id
    version = aws_launch_template.queue.latest_version
  }
}

resource "aws_instance" "templated" {
  dynamic "launch_template" {
    for_each = [aws_launch_template.queue]
    iterator = template

    content {
      id      = template.value.id
      version = "$Latest"
    }
  }

  lifecycle {
    ignore_changes = all
  }
}
