variable "max_requests" {
  description = "The concurrency to reserve, which is also its limit. Null reserves none."
  type        = number
  default     = null
}

variable "log_retention_days" {
  description = "How long CloudWatch keeps the function's log."
  type        = number
  default     = 30
}
