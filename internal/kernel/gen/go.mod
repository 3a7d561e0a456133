module github.com/adjoint/adjoint/internal/kernel/gen

go 1.26.0
