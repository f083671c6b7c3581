#include "web/certificate.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace skep::web {
namespace {

template <class T>
auto owned(T* pointer, void (*free)(T*)) {
  return std::unique_ptr<T, void (*)(T*)>(pointer, free);
}

std::string openssl_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "no reason given";
}

void require_made(bool done) {
  if (!done)
    throw wire::Error(wire::Code::failed, "cannot make a certificate: " + openssl_reason());
}

std::string as_pem(const std::function<int(BIO*)>& write) {
  const auto memory = owned(BIO_new(BIO_s_mem()), BIO_free_all);
  require_made(memory && write(memory.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

void add_extension(X509* certificate, int kind, const std::string& value) {
  const auto extension =
      owned(X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str()), X509_EXTENSION_free);
  require_made(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

void make_key(const client::Home& home) {
  const auto key = owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  require_made(key != nullptr);
  home.write(kCertificateKeyFile, as_pem([&](BIO* to) {
               return PEM_write_bio_PrivateKey(to, key.get(), nullptr, nullptr, 0, nullptr,
                                               nullptr);
             }));
}

void make_certificate(const client::Home& home, const std::vector<std::string>& hosts) {
  const auto file = owned(BIO_new_file((home / kCertificateKeyFile).c_str(), "r"), BIO_free_all);
  require_made(file != nullptr);
  const auto key =
      owned(PEM_read_bio_PrivateKey(file.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  const auto owner = owned(X509_new(), X509_free);
  X509* made = owner.get();
  require_made(key && made != nullptr);
  const std::string common_name = "Skep " + home.keys().key.hex().substr(0, 8);
  X509_NAME* name = X509_get_subject_name(made);
  // The dates are fixed, because a Pi may boot with a wrong one and nothing renews this.
  require_made(X509_set_version(made, X509_VERSION_3) == 1 &&
               ASN1_INTEGER_set_int64(X509_get_serialNumber(made), wire::random_number()) == 1 &&
               ASN1_TIME_set_string_X509(X509_getm_notBefore(made), "20000101000000Z") == 1 &&
               ASN1_TIME_set_string_X509(X509_getm_notAfter(made), "20991231000000Z") == 1 &&
               X509_NAME_add_entry_by_txt(
                   name, "CN", MBSTRING_ASC,
                   reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1, 0) == 1 &&
               X509_set_issuer_name(made, name) == 1 && X509_set_pubkey(made, key.get()) == 1);
  std::string alternatives = "DNS:localhost,IP:127.0.0.1,IP:::1";
  for (const std::string& host : hosts) {
    const bool number = owned(a2i_IPADDRESS(host.c_str()), ASN1_OCTET_STRING_free) != nullptr;
    alternatives += fmt::format(",{}:{}", number ? "IP" : "DNS", host);
  }
  ERR_clear_error();
  add_extension(made, NID_subject_alt_name, alternatives);
  add_extension(made, NID_basic_constraints, "critical,CA:FALSE");
  add_extension(made, NID_ext_key_usage, "serverAuth");
  require_made(X509_sign(made, key.get(), EVP_sha256()) > 0);
  home.write(kCertificateFile, as_pem([&](BIO* to) { return PEM_write_bio_X509(to, made); }));
}

}  // namespace

Certificate Certificate::own(const client::Home& home, const std::vector<std::string>& hosts) {
  if (home.has(kCertificateFile) && home.has(kCertificateKeyFile))
    return load(home / kCertificateFile, home / kCertificateKeyFile);
  wire::remove_tree(home / kCertificateFile);
  make_key(home);
  return renewed(home, hosts);
}

Certificate Certificate::renewed(const client::Home& home, const std::vector<std::string>& hosts) {
  make_certificate(home, hosts);
  return load(home / kCertificateFile, home / kCertificateKeyFile);
}

Certificate Certificate::load(const std::string& chain_file, const std::string& key_file) {
  Certificate loaded;
  loaded.context_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = loaded.context();
  require_made(context != nullptr && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  // Otherwise a key with a passphrase would have a daemon ask for it.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context, chain_file.c_str()) != 1) {
    throw wire::BadInput(fmt::format("{} is not a usable PEM certificate: {}",
                                     wire::printable(chain_file), openssl_reason()));
  }
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw wire::BadInput(
        fmt::format("{} is not that certificate's key, as PEM with no passphrase: {}",
                    wire::printable(key_file), openssl_reason()));
  }
  return loaded;
}

std::string Certificate::fingerprint() const {
  wire::Hash digest{};
  X509_digest(SSL_CTX_get0_certificate(context()), EVP_sha256(), digest.data(), nullptr);
  return fmt::format("{:02X}", fmt::join(digest, ":"));
}

std::vector<std::string> Certificate::names() const {
  const auto all =
      owned(static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(SSL_CTX_get0_certificate(context()),
                                                         NID_subject_alt_name, nullptr, nullptr)),
            GENERAL_NAMES_free);
  std::vector<std::string> found;
  for (int i = 0; i < sk_GENERAL_NAME_num(all.get()); ++i) {
    const GENERAL_NAME* entry = sk_GENERAL_NAME_value(all.get(), i);
    if (entry->type != GEN_DNS) continue;
    std::string name(reinterpret_cast<const char*>(ASN1_STRING_get0_data(entry->d.dNSName)),
                     static_cast<std::size_t>(ASN1_STRING_length(entry->d.dNSName)));
    if (!name.starts_with('*')) found.push_back(std::move(name));
  }
  return found;
}

bool Certificate::is_for(const std::string& host) const {
  if (X509_check_ip_asc(SSL_CTX_get0_certificate(context()), host.c_str(), 0) == 1) return true;
  // OpenSSL takes a leading dot for "any name below".
  return !host.empty() && !host.starts_with('.') &&
         X509_check_host(SSL_CTX_get0_certificate(context()), host.data(), host.size(),
                         X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) == 1;
}

}  // namespace skep::web
