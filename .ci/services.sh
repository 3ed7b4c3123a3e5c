# Install and start the servers that CI tests against. They live in a scratch folder, listen on
# loopback only, and stop when the script that sourced this file ends.

scratch=$(mktemp -d)
trap stop_services EXIT

install_tools() {
  local missing=()
  command -v make >/dev/null || missing+=(make)
  command -v git >/dev/null || missing+=(git)
  command -v npm >/dev/null || missing+=(npm)
  "$PYTHON" -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
  install_packages "${missing[@]}"
}

install_servers() {
  local missing=()
  command -v chromium >/dev/null || missing+=(chromium)
  command -v redis-server >/dev/null || missing+=(redis-server)
  [ -x /usr/sbin/sshd ] || missing+=(openssh-server)
  [ -x /usr/sbin/pgbouncer ] || missing+=(pgbouncer)
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
  install_packages "${missing[@]}"
}

install_packages() {
  local sudo=
  [ $# -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# PostgreSQL refuses to run as root.
postgres_program() {
  local folder
  folder=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  if [ "$(id -u)" = 0 ]; then
    (cd / && runuser -u postgres -- "$folder/$1" "${@:2}")
  else
    "$folder/$1" "${@:2}"
  fi
}

start_postgres() {
  local port
  port=$(free_port)
  [ "$(id -u)" != 0 ] || chown postgres "$scratch"
  postgres_program initdb --pgdata "$scratch/postgres" --username hark --auth trust \
    --encoding UTF8 --locale C.UTF-8 >/dev/null
  postgres_program pg_ctl start --silent --wait --pgdata "$scratch/postgres" \
    --log "$scratch/postgres.log" \
    --options "-p $port -h 127.0.0.1 -k $scratch -c fsync=off -c jit=off -c max_connections=200"
  postgres_url="postgresql://hark@127.0.0.1:$port/postgres"
}

stop_services() {
  if [ -f "$scratch/postgres/postmaster.pid" ]; then
    postgres_program pg_ctl stop --silent --mode immediate --pgdata "$scratch/postgres"
  fi
  rm -rf "$scratch"
}
