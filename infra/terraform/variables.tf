variable "name" {
  description = "Names the desired version, such as prod/web. Unique in the account: two modules with one name overwrite each other."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[A-Za-z0-9][A-Za-z0-9._/-]{0,199}$", var.name)) && !can(regex("/\\.*(/|$)", var.name))
    error_message = "Use up to 200 letters, digits and . _ / -, start with a letter or digit, and leave no part between slashes empty or made of dots."
  }
}

variable "user_data" {
  description = "The same value as the instance's user_data. Set one of user_data, user_data_base64 and script."
  type        = string
  default     = null
}

variable "user_data_base64" {
  description = "The same value as the instance's user_data_base64, gzipped or not."
  type        = string
  default     = null
}

variable "script" {
  description = "The script that a thin bootstrap fetches. Up to 1 MiB."
  type        = string
  default     = null
}

variable "release" {
  description = "Names this change. Findings with the same release share one Slack message."
  type        = string
  default     = null
}

variable "address" {
  description = "The instance's resource address, such as aws_instance.web[\"a\"]. Alerts use it for the -replace command."
  type        = string
  default     = null
}

variable "sensitive" {
  description = "Keeps the content out of Slack and the terminal. A value that Terraform marks sensitive needs no flag, but loses its mark in a data source such as cloudinit_config."
  type        = bool
  default     = false
  nullable    = false
}

variable "allow" {
  description = "The most that an approved remedy may do: run, restart or replace. By default, nothing."
  type        = string
  default     = null

  validation {
    condition     = var.allow == null ? true : contains(["run", "restart", "replace"], var.allow)
    error_message = "Use run, restart or replace, or leave it out to allow no remedy."
  }
}
