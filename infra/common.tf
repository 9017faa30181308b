# The inputs that both clouds take. Each cloud's folder links to this file.

variable "name" {
  description = "Starts every resource's name, so that deployments can share an account."
  type        = string
}

variable "function" {
  description = "Which function this state holds, such as code-indexer."
  type        = string
}

variable "region" {
  description = "Best the one nearest to the database."
  type        = string
}

variable "bundle" {
  description = "The path of the zip from `groundwell bundle`."
  type        = string
}

variable "bundle_sha256" {
  description = "The zip's SHA-256, in hexadecimal. The code is uploaded when it changes."
  type        = string
}

variable "python_version" {
  description = "The version that the bundle was built for, such as 3.13."
  type        = string
}

variable "environment" {
  description = "The GROUNDWELL_ variables that are not secret."
  type        = map(string)
}

variable "secrets" {
  description = "The GROUNDWELL_ variables that are secret. They reach neither plans nor state."
  type        = map(string)
  sensitive   = true
  ephemeral   = true
  default     = {}
}

variable "secret_fingerprints" {
  description = "For each secret, a number that changes with its value. Only then is it written."
  type        = map(number)
}

variable "timeout_seconds" {
  description = "How long a request may run."
  type        = number
}

variable "memory_mb" {
  description = "The memory of an instance."
  type        = number
}
