# The shell functions that the manual uses. In bash: source examples/shell.sh

outcry_root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Runs this checkout's command line from any directory.
outcry() { node "$outcry_root/dist/apps/cli/main.js" "$@"; }

# api METHOD PATH [JSON | @FILE] calls $OUTCRY_URL/v1 with $OUTCRY_TOKEN, and fails on a refusal.
api() {
  local options=(-sS --fail-with-body -X "$1" -H "Authorization: Bearer ${OUTCRY_TOKEN:?paste the export line that the server printed}")
  case ${3-} in
    '') ;;
    @*.csv) options+=(-H 'Content-Type: text/csv' --data-binary "$3") ;;
    @*.json | [!@]*) options+=(-H 'Content-Type: application/json' --data-binary "$3") ;;
    *) options+=(-H 'Content-Type: application/octet-stream' --data-binary "$3") ;;
  esac
  # A terminal needs a line break after the answer, but a download must stay as it is.
  if [ -t 1 ]; then options+=(-w '\n'); fi
  curl "${options[@]}" "${OUTCRY_URL:-http://127.0.0.1:3000}/v1$2"
}

# field PATH prints one part of the JSON on standard input, as in: field winners.0.token
field() {
  node -e '
    const answer = JSON.parse(fs.readFileSync(0));
    const value = process.argv[1].split(".").reduce((part, key) => part?.[key], answer);
    if (value === undefined) {
      console.error(`No ${process.argv[1]} in ${JSON.stringify(answer)}`);
      process.exit(1);
    }
    console.log(typeof value === "string" ? value : JSON.stringify(value));
  ' "$1"
}
