# The services that `pawl init` proposes. Of two with the same name, it takes the first whose programs are installed.
#   named_by    a pattern that shows, in a compose file, the CI or the settings, that the project uses it
#   scheme      of its URLs
#   prefixes    of its variables, as in POSTGRES_HOST. One such as DB_ goes to the first service that lists it
#   values      for its variables, by their last word
#   fixed       the words whose value the project's files do not change
#   service     its entry in agent.yaml, with {USER}, {DB} and {DATABASES} filled in. {{ stands for {
- name: postgres
  programs: [initdb, postgres, pg_isready]
  named_by: 'image: *\S*(postgres|postgis|pgvector|timescale)|backends\.postg|adapter: *postg|provider *= *"postgres'
  scheme: postgres|postgresql|postgis
  prefixes: [PG, PG_, POSTGRES_, POSTGRESQL_, DB_, DATABASE_]
  values: {USER: postgres, PASSWORD: $PASSWORD, DB: test, URL: 'postgresql://{USER}:$PASSWORD@127.0.0.1:$PORT/{DB}'}
  fixed: [PASSWORD]
  service:
    prepare: |
      initdb -D "$DATA" -U {USER} -E UTF8 --no-sync --wal-segsize=1 -A trust ${{PASSWORD:+-A scram-sha-256}} \
        --pwfile=<(echo "${{PASSWORD:-unused}}") &&
      printf 'CREATE DATABASE "%s"\n' {DATABASES} | postgres --single -F -D "$DATA" postgres
    command: postgres -D "$DATA" -p $PORT -F -c unix_socket_directories= -c dynamic_shared_memory_type=mmap
    ready: pg_isready
    port: 5432
    env: {PGHOST: 127.0.0.1, PGPORT: $PORT, PGUSER: '{USER}', PGPASSWORD: $PASSWORD, PGDATABASE: '{DB}'}

- &mariadb
  name: mysql
  programs: [mariadb-install-db, mariadbd]
  named_by: 'image: *\S*(mysql|mariadb|percona)|backends\.mysql|adapter: *(mysql|trilogy)|provider *= *"mysql'
  scheme: mysql|mysql2|mariadb
  prefixes: [MYSQL_, MARIADB_, DB_, DATABASE_]
  values: {USER: root, PASSWORD: $PASSWORD, DB: test, URL: 'mysql://{USER}:$PASSWORD@127.0.0.1:$PORT/{DB}'}
  fixed: [USER, PASSWORD]
  service:
    prepare: |
      mariadb-install-db --no-defaults --datadir="$DATA" --innodb-log-file-size=8M --skip-test-db \
        --auth-root-authentication-method=normal --cross-bootstrap &&
      printf 'CREATE DATABASE IF NOT EXISTS `%s`;\n' {DATABASES} >"$DATA/start.sql" &&
      printf "ALTER USER IF EXISTS root@'%s' IDENTIFIED BY '$PASSWORD';\n" localhost 127.0.0.1 ::1 >>"$DATA/start.sql"
    command: |
      mariadbd --no-defaults --datadir="$DATA" --innodb-log-file-size=8M --init-file="$DATA/start.sql" \
        --bind-address=127.0.0.1 --port=$PORT --socket= --character-set-server=utf8mb4
    port: 3306
    env: {MYSQL_HOST: 127.0.0.1, MYSQL_TCP_PORT: $PORT, MYSQL_PWD: $PASSWORD}

- <<: *mariadb
  programs: [mysqld]
  service:
    prepare: |
      printf 'CREATE DATABASE IF NOT EXISTS `%s`;\n' {DATABASES} >"$TMPDIR/start.sql" &&
      echo "ALTER USER root@localhost IDENTIFIED BY '$PASSWORD';" >>"$TMPDIR/start.sql" &&
      mysqld --no-defaults --datadir="$DATA" --initialize-insecure --init-file="$TMPDIR/start.sql"
    command: mysqld --no-defaults --datadir="$DATA" --bind-address=127.0.0.1 --port=$PORT --socket= --mysqlx=0
    port: 3306
    env: {MYSQL_HOST: 127.0.0.1, MYSQL_TCP_PORT: $PORT, MYSQL_PWD: $PASSWORD}

- name: redis
  programs: [redis-server]
  named_by: 'image: *\S*(redis|valkey)|backends\.redis|django_redis|redis-github-action'
  scheme: redis
  prefixes: [REDIS_]
  values: {USER: '', PASSWORD: '', DB: '0', URL: 'redis://127.0.0.1:$PORT/{DB}'}
  fixed: [USER, PASSWORD, DB]
  service:
    command: redis-server --bind 127.0.0.1 --port $PORT --dir "$DATA" --save ''
    port: 6379
    env: {REDIS_URL: 'redis://127.0.0.1:$PORT/{DB}'}
