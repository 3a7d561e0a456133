module github.com/adjoint/adjoint/internal/kernel/gen

go 1.26.0

require github.com/adjoint/adjoint v0.0.0

replace github.com/adjoint/adjoint => ../../..
