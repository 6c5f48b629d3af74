/** Stands for the secret in each form. */
export const SLOT = "SECRET_HERE";

// Put together here, so that no scanner takes this file for a leak.
const armour = (edge: string): string => [`-----${edge}`, "RSA", "PRIVATE", "KEY-----"].join(" ");
const line = "Ab3xYz9Q".repeat(8);
const forms = (text: string): string[] =>
  text
    .trim()
    .split("\n")
    .map((form) => form.replaceAll("§", SLOT).replaceAll("⏎", "\n").replaceAll("␛", "\u001b").replaceAll("´", "`"));

/** Forms whose place or name gives a secret away, whatever it looks like. */
export const ANY_VALUE_FORMS = forms(String.raw`
.env:7:API_␛[01;31m␛[KTOKEN␛[m␛[K=§
password: ␛[32m'§'␛[39m
␛[34m"secret"␛[0m␛[1m:␛[0m ␛[32m"§"␛[0m
{"out":"\u001b[1mpassword\u001b[0m=§"}
^[[31mPASSWORD^[[0m=§
admin_password${" ".repeat(40)}= "§"
token:${"\t\t\t\t"}§
password:${"\u00a0"}§
password：§
password = “§”
ＰＡＳＳＷＯＲＤ＝§
ａｐｉ＿ｋｅｙ：${"\u3000"}§
密码：§
{"\u5bc6\u7801": "§"}
pass\u200bword\uff1d§
Passwort: §
SSHPASS=§ sshpass -e ssh
smtpPass: §
pwd=§
"auth": "§"
BASIC_AUTH=ann:§
DSN=app:§@db
dsn: app/§@orcl
htpasswd -b .htpasswd ann §
htpasswd -nbB ann §
echo 'root:§' | chpasswd
net user ann § /add
net use Z: /user:ann §
mysqladmin -u root password §
rabbitmqctl add_user ann §
['rabbitmqctl', 'change_password', 'ann', '§']
git config --global github.token §
vault login §
security add-generic-password -a ann -w §
ipmitool -H h -U admin -P § power on
cqlsh -u cassandra -p §
influx -username a -password §
plink -pw § host
mc alias set s3 https://minio admin §
unrar x -p§ a.rar
lftp -u ann,§ host
http -a ann:§ example.org
wpa_passphrase Home §
snmpwalk -v2c -c § host
xfreerdp /u:ann /p:§ /v:host
skopeo copy --src-creds ann:§ a b
ngrok config add-authtoken §
docker login -u ann -p§
redis-cli -h x auth default §
curl -sSu ann:§ host
[sudo] password for ann: §
["password"]=>⏎  string(8) "§"
<input name="password" id="x" value="§">
form-data; name="password"⏎⏎§
Key (api_key)=(§) already exists
getConnection(url, "ann", "§")
jwt.sign(payload, "§")
process.env.TOKEN ??= "§"
password: &shared §
password = """⏎§⏎"""
NAME          VALUE⏎DB_PASSWORD   §
let api_key: &str = "§";
api_key: Optional[str] = '§'
private readonly password: string | null = "§";
var dbPassword string = "§"
char password[32] = "§";
SECRET_KEY = b'§'
password = """§"""
const token = ´§´;
API_TOKEN ?= §
process.env.API_KEY ?? "§"
os.getenv("DB_PASSWORD", "§")
os.environ["API_KEY"] = "§"
define('DB_PASSWORD', '§');
config.setPassword("§");
requests.get(url, auth=("ann", "§"))
Command '['deploy', '--password', '§']' returned non-zero exit status 1.
Command '['curl', '-u', 'ann:§']' returned non-zero exit status 1.
spawnargs: [⏎  'mysql',⏎  '-p§'⏎]
["docker","login","-u","ann","-p","§"]
args:⏎  - --api-key⏎  - §
deploy --password \⏎    §
curl -uann:§ a.example
curl -b "sid=§" a.example
sqlcmd -S db -U sa -P '§'
redis-cli -h cache -a §
openssl rsa -passin pass:§
keytool -list -storepass §
echo "§" | docker login --password-stdin
ConvertTo-SecureString "§" -AsPlainText
aws configure set aws_secret_access_key §
ENV DB_PASSWORD §
shop:§@tcp(db:3306)/shop
shop:§@unix(/run/mysqld.sock)/shop
shop:§@db:5432/shop
shop:§@db/shop
shop/§@//db:1521/orcl
kubectl create secret generic shop --from-literal=db=§
redis://:§@cache:6379
jdbc:oracle:thin:shop/§@db:1521:orcl
Driver={SQL};Uid=sa;Pwd={§};
host=db user=shop password=§ dbname=shop
db:5432:shop:ann:§
postgres:\/\/shop:§@db\/shop
next=postgres%3A%2F%2Fshop%3A§%40db
a%253D1%2526password%253D§
%7B%22token%22%3A%22§%22%7D
Authorization%3A%20Bearer%20§
{&quot;password&quot;:&quot;§&quot;}
{\\\"api_key\\\":\\\"§\\\"}
a?x=1\u0026password\u003d§
- name: API_TOKEN⏎  value: "§"
    41→  - name: DB_PASSWORD⏎    42→    value: §
+  - name: DB_PASSWORD⏎+    value: §
"- name: DB_PASSWORD\n  value: §"
{"Name": "API_KEY", "Value": "§"}
{⏎  "value": "§",⏎  "name": "DB_PASSWORD"⏎}
ParameterKey=DbPassword,ParameterValue=§
variable "db_password" {⏎  default = "§"⏎}
<add key="ApiKey" value="§"/>
<key>Password</key>⏎<string>§</string>
<wsse:Password Type="text">§</wsse:Password>
password: >-⏎  §
Password:${"\r"}⏎§
[(b'x-api-key', b'§')]
('Authorization', 'token §')
map[Authorization:[Bearer §]]
| db_password | § |
**Password:** §
the password is §
ALTER ROLE shop PASSWORD '§'
1 validation error for Login⏎password⏎  Too short [type=too_short, input_value='§', input_type=str]
`);

/** Forms that need the value to look generated. */
export const GENERATED_FORMS = forms(String.raw`
setup␛[32msk-ant-api03-§␛[0m
ghp_␛[31m§␛[0m
gh${"\u200b"}p_§
not found: §§⏎${line}⏎Ab3=⏎${armour("END")}
  12→§§⏎  13→${armour("END")}
"§§\n${armour("END")}\n"
${line}⏎§${line.slice(0, 30)}⏎${line}
MIIEpAIBAAKCAQEA§
map[X-Api-Key:[§]]
if (token === "§") {
~ password = "old" -> "§"
API_KEYS=["§"]
GITHUB_TOKEN_READ_ONLY § unset
secret (staging): §
Your API key is:⏎⏎    §
api_key,§
DSN=§
CONNECTION_STRING="§"
root:$6$salt$§:19000:0:
using sk-ant-api03-abcdefgh⏎§
using gh⏎p_§
│ OPENAI_API_KEY=sk-proj-AbCd1234efgh5678Ij │⏎│ § │
API_KEY=AbCd1234efgh5678IjKl⏎§⏎§
Authorization: Bearer AbCd1234efgh5678IjKl⏎  §
key = "sk-proj-AbCd1234" +⏎  "§"
postgres://app:AbCd⏎§@db/prod
Bearer⏎ §
connect.sid=s%3A§
client_secret+%3D+§
`);

export const ORDINARY_TEXTS = forms(String.raw`
␛[31mFAIL␛[0m  src/login.test.ts${"\t"}3 failed${"\u00a0"}of 9
GET /search?q=a%20b%26c&page=2 gave &quot;nothing&quot;
C:\new\table \N \x41 ends in \
interface Login { password: string; token?: string }
def login(password: Optional[str] = None, api_key: str = DEFAULT):
required: ['password', 'username']
password:⏎  type: string
Enter password:⏎ERROR 1045 (28000): Access denied
- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:
- name: PORT⏎  value: "8080"⏎- name: DB_PASSWORD⏎  valueFrom: {}
The password is incorrect
| password | required |
Invalid token (request id: 7f3a9c2e1b4d4e8f9a0b)
Cannot read the token at /var/run/3f9a2c1d7e5b4a6f8c/token
token refresh failed in src/auth/v2/oauth2client3.ts
Authorization failed for commit 9fceb02d0ae598e95dc970b74767f19372d61af8
usage: deploy --password <password> [--token <token>]
docker run -u 1000:1000 -p 8080:80 app:1.2@sha256:9fceb02d
ssh -p 2222 host; mkdir -p a/b; mysql -u root -p shop
scp notes.txt host:/srv && git fetch origin main:main@{1}
${"9fceb02d".repeat(8)}⏎${"0ae598e9".repeat(8)}
Unexpected token 'export' at line 12
Cannot set the token before login
echo $REGISTRY_PASSWORD | docker login --password-stdin
if (token === "eof") return;
password: required⏎9fceb02d was the last build
DSN=Warehouse;UID=app
PWD=/home/app2/src
tests: pass=120 fail=3 bypass=strict2
接続できません（コード：４０３）
vault login failed
cargo login requires a terminal
net user ann does not exist
usage: htpasswd -b <file> <user> <password>
Cannot refresh the access_token automatically
Set SLACK_TOKEN to a bot token.
npm:left-pad@latest/index failed in session=5c0375b4-57a5-4f26-b12d-d022ee4e51b7
Token:         raw.Token,
`);
