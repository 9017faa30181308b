variable "max_requests" {
  description = "The most requests at once, over all instances."
  type        = number
}

variable "requests_per_instance" {
  description = "The most requests at once in one instance."
  type        = number
}

variable "project" {
  description = "The Google Cloud project's id."
  type        = string
}
